"""What a report calls each name that a contract or a stored result uses."""

from closurekit._audit.results import Experiment

_WORDS = {
    "reaches_decision": "reaches the decision",
    "pretext_only": "only the game suffers",
    "probe_only": "only the probe falls",
    "confidence_only": "only confidence falls",
    "no_reliance": "no reliance",
    "improves": "results improve",
    "shortcut_alone": "the shortcut alone",
    "marginals": "no inputs at all",
    "order_shuffled": "columns in shuffled order",
    "bayes": "Bayes floor",
    "full_context": "full-context predictor",
    "shortcut_visible": "shortcut visible",
    "counterfactual_mask": "shortcut hidden",
    "seed": "seeds",
    "decoder_units": "decoder widths",
    "policy": "policies",
    "mask": "masks",
    "iid_bits": "loss before",
    "debt_bits": "debt",
    "iid_probe": "probe before",
    "shifted_probe": "probe",
    "latent_mse": "squared error to the teacher",
}


def in_words(name: str) -> str:
    """A name that a plugin chose stays as it is."""
    return _WORDS.get(name, name)


def debt_name(experiment: Experiment) -> str:
    return "the probe's extra bits" if experiment.debt_of == "probe" else "debt in bits"
