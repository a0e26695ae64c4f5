"""What plugins may use of the generator. `closurekit.sdk` exports these names."""

from closurekit._worlds.catalogue import Wording, wordings_of
from closurekit._worlds.names import draw_names
from closurekit._worlds.notes import tell_note
from closurekit._worlds.notes_words import unseen_subjects
from closurekit._worlds.sentences import Sentence, redundant_facts, sentences_of, with_sentences
from closurekit._worlds.wordings import tell

__all__ = [
    "Sentence", "Wording", "draw_names", "redundant_facts", "sentences_of", "tell", "tell_note",
    "unseen_subjects", "with_sentences", "wordings_of",
]  # fmt: skip
