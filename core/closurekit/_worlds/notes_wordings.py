"""The messages of a conversation. `a` is a fact's subject, `b` another name, and `v` its value."""

from typing import NamedTuple


class Form(NamedTuple):
    """One shape of fact, and the messages that tell it. The last message of each list is held out."""

    fact: str
    sort: str
    """Of its names."""
    value: str | None
    statements: tuple[str, ...]
    corrections: tuple[str, ...] = ()


# Any edit here changes what a seed gives, and so needs a new generator version. A message is one sentence
# and names its subject, so none leans on its neighbour. None is left by deleting words from a message
# of another form, so the reader `wordings` can read them all.
FORMS = {
    "owner": Form('{a} = "{v}"', "role", "person", (
        "User: {v} is our {a} for this one.",
        "User: We picked {v} as the {a}.",
        "User: For the record, the {a} is {v}.",
        "Assistant: I checked the staff list, and {v} is the {a}.",
        "User: The job of {a} went to {v}.",
    ), (
        "User: Change of plan, {v} takes over as {a}.",
        "User: We had the {a} wrong earlier, it is actually {v}.",
        "User: We have swapped the {a}, so put down {v}.",
    )),
    "barred": Form('{a} != "{v}"', "role", "person", (
        "User: The {a} must not be {v}.",
        "User: Whatever happens, never make {v} the {a}.",
        "User: Anyone but {v} can be the {a}.",
        "Assistant: The rules say that {v} cannot be the {a}.",
        "User: {v} has been ruled out for {a}.",
    )),
    "state": Form('{a} = "{v}"', "document", "state", (
        "User: The {a} is {v}, by the way.",
        "User: I just heard that the {a} was {v}.",
        "Assistant: The tracker shows the {a} as {v}.",
        "Assistant: I looked up the {a}, and its status is {v}.",
        "User: Word came this morning that the {a} got {v}.",
    ), (
        "User: An update on the {a}, its status has changed to {v}.",
        "Assistant: The earlier information on the {a} is outdated, it is now {v}.",
        "User: Forget what we said about the {a}, it ended up {v}.",
    )),
    "forbidden": Form('{a} != "{v}"', "document", "state", (
        "User: The {a} must never be {v}.",
        "User: Please do not let the {a} be {v}.",
        "User: Under no circumstances may the {a} be {v}.",
        "Assistant: Legal says the {a} cannot be {v}.",
        "User: It would be unacceptable for the {a} to be {v}.",
    )),
    "id": Form('{a} = "{v}"', "reference", "id", (
        "User: The {a} has the id {v}.",
        "User: If anyone asks, our {a} is {v}.",
        "Assistant: I found the {a}, and its code is {v}.",
        "Assistant: The system lists the {a} under {v}.",
        "User: Quote {v} whenever the {a} comes up.",
    ), (
        "User: There was a typo in the {a} code, it should read {v}.",
        "Assistant: The {a} was reissued, and its id is now {v}.",
        "User: Disregard the old {a} code and use {v}.",
    )),
    "price": Form("{a} = {v}", "expense", "amount", (
        "User: The {a} comes to exactly {v} euros.",
        "User: We paid {v} euros for the {a}.",
        "Assistant: The price of the {a} is {v} euros.",
        "Assistant: I see a charge of {v} euros for the {a}.",
        "User: They billed us {v} euros for the {a}.",
    ), (
        "User: Sorry, that price for the {a} was wrong, make that {v}.",
        "User: About what the {a} came to, make that {v}.",
        "Assistant: The bill for the {a} was revised to {v} euros.",
    )),
    "most": Form("{a} <= {v}", "expense", "amount", (
        "User: We can spend at most {v} euros on the {a}.",
        "User: The {a} must not cost more than {v} euros.",
        "User: Keep the {a} to {v} euros or less.",
        "Assistant: Finance has capped the {a} at {v} euros.",
        "User: Our ceiling for the {a} is {v} euros.",
    ), (
        "User: About the cap on the {a}, make that {v}.",
        "User: Scratch the old limit for the {a}, the maximum is now {v} euros.",
        "Assistant: The ceiling for the {a} has shifted to {v} euros.",
    )),
    "least": Form("{a} >= {v}", "expense", "amount", (
        "User: We must spend at least {v} euros on the {a}.",
        "User: The {a} must not cost less than {v} euros.",
        "User: The {a} will be {v} euros or more.",
        "Assistant: The supplier has a minimum of {v} euros for the {a}.",
        "User: Our floor for the {a} is {v} euros.",
    ), (
        "User: About the minimum for the {a}, make that {v}.",
        "User: Scratch the old limit for the {a}, the minimum is now {v} euros.",
        "Assistant: The floor for the {a} has shifted to {v} euros.",
    )),
    "date": Form("{a} = {v}", "event", "date", (
        "User: The {a} takes place on {v}.",
        "User: We have fixed {v} as the day of the {a}.",
        "Assistant: The calendar has the {a} on {v}.",
        "Assistant: I have booked the {a} for {v}.",
        "User: Everyone is expected at the {a} on {v}.",
    ), (
        "User: The {a} has been rescheduled for {v}.",
        "User: That was the wrong day for the {a}, make that {v}.",
        "Assistant: A clash came up, so the {a} falls on {v} instead.",
    )),
    "deadline": Form("{a} <= {v}", "event", "date", (
        "User: The {a} must happen no later than {v}.",
        "User: We need the {a} on or before {v}.",
        "User: The last possible day for the {a} is {v}.",
        "Assistant: The {a} has to be held by {v} at the latest.",
        "User: The {a} cannot slip past {v}.",
    ), (
        "User: About the deadline for the {a}, make that {v}.",
        "Assistant: The deadline has changed, and the {a} is now due by {v}.",
        "User: Ignore the old cutoff for the {a}, we have up to and including {v}.",
    )),
    "order": Form("{a} < {b}", "event", None, (
        "User: The {a} has to come before the {b}.",
        "User: The {b} only happens after the {a}.",
        "User: First we do the {a}, and then the {b}.",
        "Assistant: The plan puts the {a} earlier than the {b}.",
        "User: The {b} follows the {a}.",
    )),
    "dearer": Form("{a} = {b} + {v}", "expense", "gap", (
        "User: The {a} costs {v} euros more than the {b}.",
        "User: Add {v} euros to the {b} and you get the cost of the {a}.",
        "Assistant: The {a} is {v} euros dearer than the {b}.",
        "User: The {a} runs {v} euros above the {b}.",
    )),
    "cheaper": Form("{a} = {b} - {v}", "expense", "gap", (
        "User: The {a} costs {v} euros less than the {b}.",
        "User: Take {v} euros off the {b} and you get the cost of the {a}.",
        "Assistant: The {a} is {v} euros cheaper than the {b}.",
        "User: The {a} runs {v} euros below the {b}.",
    )),
    "multiple": Form("{a} = {v}*{b}", "expense", "factor", (
        "User: The {a} costs {v} times as much as the {b}.",
        "User: Multiply the {b} by {v} and you get the cost of the {a}.",
        "Assistant: The {a} works out at {v} times the cost of the {b}.",
        "User: The {a} runs to {v} times what the {b} does.",
    )),
}  # fmt: skip

REMINDERS = ("Assistant: To recap, ", "Assistant: Just to confirm, ", "User: As a reminder, ")
"""Each takes the place of a statement's speaker."""

OPENINGS = (
    ("User: Good morning, I could use a hand with the planning.", "Assistant: Of course, go ahead."),
    ("User: Hello again, I have a pile of details for you.", "Assistant: Ready when you are."),
    ("User: Hi, let us pick up where we left off.", "Assistant: Gladly, I am taking notes."),
    ("User: I have a few minutes, so let us sort things out.", "Assistant: Sure, tell me what you have."),
)
SMALL_TALK = (
    ("User: Sorry for the pause, my train was 20 minutes late.", "Assistant: No problem at all."),
    ("User: It has been raining here for 3 days straight.", "Assistant: I hope it clears up soon."),
    ("User: My cat just walked across the keyboard.", "Assistant: No harm done."),
    ("User: I should never have skipped breakfast.", "Assistant: We can take a break whenever you like."),
    ("User: I finally finished that novel, all 612 pages of it.", "Assistant: That is quite a feat."),
    ("User: Someone is drilling next door again.", "Assistant: That sounds hard to work through."),
    ("User: I ran 8 kilometres before work today.", "Assistant: That is a fine start to the day."),
    ("User: My inbox has 143 unread messages.", "Assistant: One thing at a time, then."),
    ("User: Hold on, somebody is at the door.", "Assistant: Take your time."),
    ("User: I cannot believe how fast this week has gone.", "Assistant: You have had a lot on."),
    ("User: The office plants are not looking well.", "Assistant: They may want more light."),
    ("User: My sister is visiting at the weekend.", "Assistant: That will be a welcome rest."),
)
REPLIES = (
    "Assistant: Noted.",
    "Assistant: Got it.",
    "Assistant: Understood, I will keep that in mind.",
    "Assistant: Thanks, I have written that down.",
)
CLOSINGS = (
    ("User: That is all for today, thanks.", "Assistant: You are welcome."),
    ("User: I have to run, talk soon.", "Assistant: Until next time."),
    ("User: I think that covers it.", "Assistant: Good luck with it all."),
)
