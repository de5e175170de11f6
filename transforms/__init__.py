"""Facts to edits of the user's own text, and runs that check the result."""

from naraview.transforms.chains import Applied, Offer, apply_steps, offers, step_diff
from naraview.transforms.edits import Refusal
from naraview.transforms.parallel.directing import ways_of, why_inner_first
from naraview.transforms.parallel.plan import Cause, Outcome, Plan, plan_directives
from naraview.transforms.registry import TRANSFORMATIONS
from naraview.transforms.rewriting import changed_texts, unified_diff
from naraview.transforms.search import suggest, suggestion_for

__all__ = [
    "TRANSFORMATIONS",
    "Applied",
    "Cause",
    "Offer",
    "Outcome",
    "Plan",
    "Refusal",
    "apply_steps",
    "changed_texts",
    "offers",
    "plan_directives",
    "step_diff",
    "suggest",
    "suggestion_for",
    "unified_diff",
    "ways_of",
    "why_inner_first",
]
