"""What a reply says of how its numbers were made."""

from typing import Literal, get_args

Topic = Literal["Filters", "Joins", "Time", "Caveats"]


class Account:
    def __init__(self) -> None:
        self._said: dict[Topic, dict[str, None]] = {topic: {} for topic in get_args(Topic)}
        self.warnings: list[dict[str, str]] = []

    def say(self, topic: Topic, words: str) -> None:
        self._said[topic][words.removesuffix(".")] = None

    def warn(self, rule: str, node: str, message: str) -> None:
        warning = {"rule": rule, "message": message, "node": node}
        if warning not in self.warnings:
            self.warnings.append(warning)

    def summary(self) -> str:
        topics = ((topic, said) for topic, said in self._said.items() if said or topic == "Filters")
        return " ".join(f"{topic}: {'; '.join(said) or 'none'}." for topic, said in topics)


def side_by_side(before: Account, after: Account) -> Account:
    """The account of one request in two periods. What holds in only one of them is marked."""
    both = Account()
    for topic in get_args(Topic):
        earlier, later = before._said[topic], after._said[topic]
        for words in earlier:
            if words not in later:
                both.say(topic, f"{words} (before)")
        for words in later:
            both.say(topic, words if words in earlier else f"{words} (after)")
    return both
