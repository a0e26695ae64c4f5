"""The things that worlds count: plural nouns, of which every fifth is held out of the standard sets."""

from collections.abc import Collection
from random import Random

from closurekit._errors import InputError
from closurekit._worlds.sampling import sample

# Any edit here changes what a seed gives, and so needs a new generator version.
_NOUNS = """
acorns almonds anchors anvils apples apricots aprons arrows awls axes axles badges bagels balloons bananas
bandages bangles banjos banners barrels basins baskets batons beacons beads beakers beans beets bells belts
benches berets bibs bicycles binders biscuits blankets blazers blenders blouses bobbins bolts bonnets books
boots bottles bowls boxes braces brackets bricks brooches brooms brownies brushes buckets buckles bugles
bulbs buns buoys buttons cabbages cabinets cables cakes cameras candles canes canoes capes caps cards
carpets carrots carts cashews cellos chains chairs cherries chests chisels clamps cleavers clips cloaks
clocks clogs coasters coats coconuts coins collars combs comics cones cookies corks cots couches crackers
cradles crates crayons crowbars crowns crumpets cubes cupcakes cups curtains cushions cymbals daggers
daisies darts desks dials diaries dishes dolls dominoes donuts dowels drapes dresses drills drums dusters
duvets earrings easels eggs emeralds engines erasers fans faucets feathers ferns fiddles figs filters flags
flasks flutes folders forks frames freezers funnels fuses garlands gaskets gauges gears geodes globes gloves
goblets gongs gourds gowns grapes graters guavas guitars hammers hammocks hampers hangers harps hatchets
hats heaters helmets hinges hoes hoodies hooks hoops horns hoses jackets jars jerseys jigsaws jugs kayaks
kegs kettles keys kilts kites kiwis knives knobs ladders ladles lamps lanterns laptops latches leashes leeks
lemons lenses letters levers lids lilies limes loaves lockers lockets locks looms lutes magnets mallets
mangoes maps marbles markers masks mats medals melons mirrors mittens mixers monitors mops motors muffins
mugs nails napkins needles nets nozzles oars oboes olives onions oranges orchids ovens oysters paddles
padlocks pails palettes pallets pancakes pans papayas parasols parcels parkas parsnips peaches peanuts
pearls pears pebbles pecans pedals pegs pencils pendants pens peppers pianos pickles pies pillows pins pipes
pistons pitchers pizzas planks plaques plates platters plugs plums ponchos poppies posters potatoes pots
pouches pretzels printers prisms prunes pulleys pumpkins pumps puppets purses puzzles quills quilts quinces
rackets radios radishes rafts raisins rakes rattles razors reels ribbons rings rivets robes robots rockets
rods rollers ropes roses routers rubies rugs rulers sacks saddles sails sandals sashes satchels saucers
sausages saws scanners scarves scones scoops scooters screws scrolls sensors shallots shawls sheets shells
shields shirts shoes shovels sickles sieves skates skewers skillets skirts skis sleds slippers sockets socks
sofas spades spanners spatulas speakers spears spindles sponges spools spoons springs stamps staplers
statues stencils stickers stones stools stoves straps straws sweaters switches swords syringes tables
tablets tacks tankards tarps tarts tassels teapots tents thimbles tiaras tickets tiles timers tins toasters
toffees tomatoes torches towels tractors trays tripods trolleys trophies trowels truffles trumpets trunks
tubas tubes tubs tulips tunics turnips tyres ukuleles urns valves vases veils vests vials violets violins
visors wafers waffles wagons wallets walnuts wands washers watches wedges wheels whisks whistles wigs
winches wires woks wreaths wrenches yams zippers zithers
"""
_COLOURS = (
    "black",
    "blue",
    "brown",
    "gold",
    "green",
    "grey",
    "pink",
    "purple",
    "red",
    "tan",
    "teal",
    "white",
)

UNSEEN_NAMES = tuple(_NOUNS.split()[2::5])
SEEN_NAMES = tuple(noun for noun in _NOUNS.split() if noun not in UNSEEN_NAMES)
_EVERY_NOUN = frozenset(_NOUNS.split())


def is_counted(name: str) -> bool:
    """Whether `draw_names` can give this name."""
    colour, joint, noun = name.rpartition("_")
    return noun in _EVERY_NOUN and (not joint or colour in _COLOURS)


def draw_names(count: int, rng: Random, *, unseen: bool = False, avoid: Collection[str] = ()) -> list[str]:
    """`count` different names, none in `avoid`. With `unseen`, names that no training world has."""
    nouns = UNSEEN_NAMES if unseen else SEEN_NAMES
    pool = [noun for noun in nouns if noun not in avoid] if avoid else nouns
    if count > len(pool):  # all get a colour, since `apples` would include `red apples`
        pool = [name for noun in nouns for colour in _COLOURS if (name := f"{colour}_{noun}") not in avoid]
    if count > len(pool):
        raise InputError(f"{count:,} new names are needed, and only {len(pool):,} are left")
    return sample(rng, pool, count)
