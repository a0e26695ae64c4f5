"""From a contract as written to experiments that are ready to run. Every mistake is found before training."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from closurekit._audit import contract as fields
from closurekit._audit.contract import ArraysContract, Contract
from closurekit._audit.data.dataset import Dataset, assemble, open_table
from closurekit._audit.data.generators import DECISION, mixture
from closurekit._audit.data.roles import roles
from closurekit._audit.data.tables import ArrayTable
from closurekit._audit.measure.conditions import TestSet, stream
from closurekit._audit.settings import Section, SettingErrors, hint, shown
from closurekit._errors import InputError, PluginError
from closurekit._plugins.contracts.games import Game
from closurekit._plugins.contracts.interventions import Intervention
from closurekit._plugins.crashes import blamed
from closurekit._plugins.lookup import find, installed
from closurekit._plugins.registry import Registry

Plugin = TypeVar("Plugin")

MAX_MODELS = 1024
_SECTIONS: dict[str, type[Section]] = {
    "encoder": fields.EncoderSettings,
    "decoder": fields.Decoder,
    "training": fields.Schedule,
    "probe": fields.Probing,
    "scoring": fields.Scoring,
    "baselines": fields.Baselines,
    "stability": fields.Grid,
}
_GENERATORS: dict[str, tuple[type[Section], str]] = {
    "regime_bits": (fields.RegimeBits, "shortcut"),
    "horizon": (fields.Horizon, "cue"),
}


class Given(NamedTuple):
    """What comes with a contract: the folder that its paths start from, and the caller's arguments."""

    folder: Path
    data: Any = None
    test_data: Any = None
    outside_model: bool = False
    registry: Registry | None = None
    log_prob: bool = True
    """False if an outside model has none, and so plays no game."""


class Cell(NamedTuple):
    """A point of the stability grid. `mask` holds the game's options that differ from the contract's."""

    decoder_units: int
    policy: str
    mask: dict[str, Any]


@dataclass(frozen=True, eq=False)
class AuditPlan:
    """One experiment. It holds plugins by name, so that another process can open them for itself."""

    contract: Contract
    data: Dataset
    registry: Registry | None

    def game(self, mask: Mapping[str, Any] | None = None) -> Game:
        return self._open("game", Game, self.contract.game | dict(mask or {}))

    def interventions(self) -> dict[str, Intervention]:
        """By label, the control first."""
        listed = {
            label(spec): self._open("intervention", Intervention, spec)
            for spec in self.contract.interventions
        }
        every = listed | installed("intervention", Intervention, self.registry) | listed
        control = next((name for name, how in every.items() if how.control), None)
        if control is None:
            raise PluginError("no installed intervention is a control, and an audit always runs one")
        return {control: every[control]} | listed

    def cells(self) -> list[Cell]:
        """The contract's own comes first."""
        contract, grid, own = self.contract, self.contract.stability, self.game()
        masks: list[dict[str, Any]] = [{}]
        for mask in grid.masks:
            if self.game(mask) not in [own, *map(self.game, masks)]:
                masks.append(mask)
        return [
            Cell(units, policy, mask)
            for units in dict.fromkeys([contract.decoder.units, *grid.decoder_units])
            for policy in dict.fromkeys([contract.encoder.policy, *grid.policies])
            for mask in masks
        ]

    def test_set(self, cell: Cell) -> TestSet:
        contract = self.contract
        encoder = contract.encoder.model_copy(update={"policy": cell.policy})
        return TestSet(
            self.data, self.game(cell.mask), self.interventions(), encoder, contract.probe, contract.seed
        )

    def _open(self, kind: str, base: type[Plugin], spec: dict[str, Any]) -> Plugin:
        errors = SettingErrors()
        plugin = _plugin(kind, kind, base, spec, self.registry, errors)
        errors.check("the contract")
        assert plugin is not None
        return plugin


def label(spec: Mapping[str, Any]) -> str:
    """A plugin's name with the options that a contract sets."""
    options = ", ".join(f"{key}={value}" for key, value in spec.items() if key != "name")
    return f"{spec['name']}({options})" if options and "name" in spec else spec.get("name", options)


def options_of(plugin: Any) -> dict[str, Any]:
    """A plugin's name and all its options, defaults included."""
    names = [f.name for f in dataclasses.fields(plugin) if f.init] if dataclasses.is_dataclass(plugin) else []
    return {"name": plugin.name} | {name: getattr(plugin, name) for name in names}


def sweep_of(
    written: dict[str, Any], errors: SettingErrors
) -> tuple[str | None, list[tuple[Any, dict[str, Any]]]]:
    """The swept field, and each of its values with the contract that holds it."""
    held = {key: value for key, value in written.items() if key != "sweep"}
    sweep = errors.section("sweep", fields.Sweep, written["sweep"]) if "sweep" in written else None
    if sweep is None:
        return None, [(None, held)]
    table, _, key = sweep.field.partition(".")
    if sweep.field == "seed":
        return sweep.field, [(value, held | {"seed": value}) for value in sweep.values]
    rest = _spec(held.get(table, {})) if table == "game" else held.get(table, {})
    if not key or table not in ("data", "columns", "game", *_SECTIONS) or not isinstance(rest, dict):
        errors.add(
            "sweep.field", f"expected `seed` or a field such as `game.mask_rate`, found {shown(sweep.field)}"
        )
        return None, [(None, held)]
    return sweep.field, [(value, held | {table: rest | {key: value}}) for value in sweep.values]


def plan_of(
    written: dict[str, Any], given: Given, errors: SettingErrors, earlier: AuditPlan | None = None
) -> AuditPlan | None:
    """One experiment, or None once its errors are noted. It shares the rows of an `earlier` one if it can."""
    before = len(errors.found)
    seed = _header(written, ["data", "columns", "game", "interventions", *_SECTIONS, "sweep"], errors)
    source, columns = _source(written, given, errors)
    if earlier and (earlier.contract.seed, earlier.contract.data, earlier.contract.columns) == (
        seed,
        source,
        columns,
    ):
        data: Dataset | None = earlier.data
    else:
        data = _dataset(source, columns, seed, given, errors) if source and columns else None
    game = _spec(written.get("game", {} if given.log_prob else "reconstruct"))
    sound = _plugin("game", "game", Game, game, given.registry, errors) is not None
    interventions = _interventions(written.get("interventions", []), given.registry, errors)
    parts: dict[str, Any] = {
        name: errors.section(name, kind, written.get(name, {})) for name, kind in _SECTIONS.items()
    }
    for number, mask in enumerate(parts["stability"].masks if parts["stability"] and sound else (), 1):
        if "name" in mask:
            errors.add(
                f"stability.masks[{number}]", "takes options of the game; to change that, sweep game.name"
            )
        else:
            _plugin(f"stability.masks[{number}]", "game", Game, game | mask, given.registry, errors)
    if given.outside_model and "stability" in written:
        errors.add("stability", "your model is not trained again; pass a list of models instead")
    if len(errors.found) > before or data is None or columns is None:
        return None
    contract = Contract(
        seed=seed, data=source, columns=columns, game=game, interventions=interventions, **parts
    )
    plan = AuditPlan(contract, data, given.registry)
    _rehearse(plan, errors)
    return plan


def arrays_contract(written: dict[str, Any], errors: SettingErrors) -> ArraysContract | None:
    kinds: dict[str, type[Section]] = {
        "arrays": fields.Arrays,
        "probe": fields.Probing,
        "scoring": fields.Scoring,
    }
    seed = _header(written, list(kinds), errors)
    parts: dict[str, Any] = {
        name: errors.section(name, kind, written.get(name, {})) for name, kind in kinds.items()
    }
    return None if errors.found else ArraysContract(seed=seed, **parts)


def _header(written: dict[str, Any], tables: list[str], errors: SettingErrors) -> int:
    known = [*fields.Header.model_fields, *tables]
    for key in written:
        if key not in known:
            errors.add(key[:60], f"unknown here; {hint(key, known)}")
    own = {key: value for key, value in written.items() if key in fields.Header.model_fields}
    return (errors.section("", fields.Header, own) or fields.Header()).seed


def _spec(written: Any) -> Any:
    """A name alone stands for a table that holds only it."""
    return {"name": written} if isinstance(written, str) else written


def _plugin(
    place: str, kind: str, base: type[Plugin], spec: Any, registry: Registry | None, errors: SettingErrors
) -> Plugin | None:
    if not isinstance(spec, dict) or not isinstance(spec.get("name"), str):
        errors.add(place, f"needs a `name`, one of: {', '.join(installed(kind, base, registry))}")
        return None
    try:
        plugin = find(kind, base, spec["name"][:200], registry)
    except PluginError as error:
        errors.add(place, str(error))
        return None
    return errors.options(place, plugin, {key: value for key, value in spec.items() if key != "name"})


def _interventions(
    written: Any, registry: Registry | None, errors: SettingErrors
) -> tuple[dict[str, Any], ...]:
    specs = tuple(map(_spec, written if isinstance(written, list) else [written]))
    if len(specs) > 32:
        errors.add("interventions", f"expected at most 32, found {len(specs):,}")
        return ()
    opened = [
        _plugin(f"interventions[{number}]", "intervention", Intervention, spec, registry, errors)
        for number, spec in enumerate(specs, 1)
    ]
    if all(how is not None and how.control for how in opened):
        moving = [
            name for name, how in installed("intervention", Intervention, registry).items() if not how.control
        ]
        errors.add("interventions", f"needs one that moves the shortcut, such as: {', '.join(moving)}")
    return specs


def _source(
    written: dict[str, Any], given: Given, errors: SettingErrors
) -> tuple[Any, fields.Columns | None]:
    data, columns = written.get("data", {}), written.get("columns", {})
    if not isinstance(data, dict) or "generator" not in data:
        return errors.section("data", fields.OwnData, data), errors.section(
            "columns", fields.Columns, columns
        )
    if (name := str(data["generator"])) not in _GENERATORS:
        errors.add("data.generator", f"there is none called {shown(name)}; {hint(name, _GENERATORS)}")
        return None, None
    if given.data is not None or given.test_data is not None:
        errors.add("data.generator", "data was passed as well; give one of the two")
    kind, shortcut = _GENERATORS[name]
    named = {"shortcut": shortcut, "decision": DECISION} | columns if isinstance(columns, dict) else columns
    return errors.section("data", kind, data), errors.section("columns", fields.Columns, named)


def _dataset(
    source: Any, columns: fields.Columns, seed: int, given: Given, errors: SettingErrors
) -> Dataset | None:
    try:
        if isinstance(source, fields.OwnData):
            truth, split = None, source
            tables = [open_table(*pair, columns.decision) for pair in _own_data(source, given)]
        else:
            truth, split = mixture(source), fields.OwnData()
            parts = {"training rows": source.train_rows, "held-out rows": source.test_rows}
            tables = [
                ArrayTable(source.generator, truth.sample(n, stream(seed, part))) for part, n in parts.items()
            ]
        if (chosen := roles(tables[0], columns, errors)) is None:
            return None
        return dataclasses.replace(assemble(tables, chosen, split, stream(seed, "split")), mixture=truth)
    except InputError as error:
        errors.add("data", str(error))
        return None


def _own_data(source: fields.OwnData, given: Given) -> list[tuple[Any, str]]:
    """The training rows and perhaps the held-out ones, each a path or arrays, with its argument's name."""
    found = []
    for field, argument in (("file", "data"), ("test_file", "test_data")):
        file, arrays = getattr(source, field), getattr(given, argument)
        if file is not None and arrays is not None:
            raise InputError(f"`{field}` is set and `{argument}` was passed as well; give one of the two")
        if file is not None or arrays is not None:
            chosen = given.folder / file if file else Path(arrays) if isinstance(arrays, str) else arrays
            found.append((chosen, argument))
        elif not found:
            raise InputError(f"needs a `file`, or a `generator` ({' or '.join(_GENERATORS)})")
    if given.outside_model and len(found) == 1:
        raise InputError(
            "your model may have seen any of these rows; give held-out ones as `test_file` or `test_data`"
        )
    if len(found) == 2 and "test_share" in source.model_fields_set:
        raise InputError("`test_share` splits one table, and the held-out rows are given apart; remove it")
    return found


@blamed("a game or intervention")
def _rehearse(plan: AuditPlan, errors: SettingErrors) -> None:
    """Pose every question once, so that a game that does not suit the data, or a refusal, comes first."""
    cells = plan.cells()
    if (models := len(cells) * plan.contract.stability.seeds) > MAX_MODELS:
        errors.add("stability", f"makes {models:,} models, over the limit of {MAX_MODELS:,}")
        return
    mixed = [use.name for use in plan.data.columns if use.categories or use.missing]
    if mixed and not plan.game().mixed_columns:
        errors.add("game", f"it takes neither categories nor missing cells, and {shown(mixed[0])} has some")
        return
    for cell in (cell for cell in cells if cell[:2] == cells[0][:2]):
        try:
            test_set = plan.test_set(cell)
        except InputError as error:
            errors.add("", str(error))
            continue
        for name in test_set.interventions:
            try:
                test_set.question_after(name)
            except InputError as error:
                errors.add("", str(error))
