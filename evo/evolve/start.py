"""What evolution starts from: the user's last commit, and never their work tree."""

from collections.abc import Callable

from evo.errors import EvoError
from evo.wording import listed
from evo.workspace.config import CONFIG
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace

FEWEST_QUESTIONS = 10
MORE_QUESTIONS = (
    "Add questions with `evo init --workload FILE`. `evo import sql LOG --model M` drafts some from a query log, "
    "and `evo import live` from your agents' feedback."
)


def committed(workspace: Workspace, tell: Callable[[str], None]) -> Revision:
    """The workspace at HEAD, checked to be fit to evolve. In a repository with no commit, this makes the first."""
    git = workspace.git
    if git.find("HEAD") is None:
        _require_evolvable(workspace.at())
        with workspace.exclusive():
            git.commit_workspace("Add the evo workspace")
        tell("This repository had no commit, so the workspace is now its first.")
    head, uncommitted = workspace.at("HEAD"), git.uncommitted()
    if CONFIG not in head.files or (not _probed(head) and _probed(workspace.at())):
        raise EvoError("The workspace is not committed, and evolve reads only what is.", "Run `evo probe --commit`.")
    if uncommitted:
        tell(f"Uncommitted changes are left out: {listed(uncommitted, 1)}.")
    _require_evolvable(head)
    return head


def require_questions(count: int) -> None:
    if count < FEWEST_QUESTIONS:
        cause = f"Evolving takes at least {FEWEST_QUESTIONS} questions that can be scored, and there are {count}."
        raise EvoError(cause, MORE_QUESTIONS)


def _probed(revision: Revision) -> bool:
    return any(path.startswith("ontology/content/") for path in revision.files)


def _require_evolvable(revision: Revision) -> None:
    if not _probed(revision):
        raise EvoError("There is no ontology to evolve yet.", "Run `evo probe`.")
    require_questions(len(revision.questions))
    _ = revision.ontology  # Raises if it is broken.
