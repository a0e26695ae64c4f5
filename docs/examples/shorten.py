import re


def keep_numbers(text, allowance, count):
    """Keep each sentence that holds a digit, for as long as there is room."""
    kept = []
    for sentence in re.split(r"(?<=\.)\s+", text):
        if re.search(r"\d", sentence) and count(" ".join([*kept, sentence])) <= allowance:
            kept.append(sentence)
    return " ".join(kept)
