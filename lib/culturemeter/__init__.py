"""Does a language model know about a nation, and does it still know when asked in another language?

Data flows through three tidy DataFrames: `load_items` gives items, `evaluate` and `load_answers` give
answers, and the rest turn answers into estimates. The names in `__all__` are the public interface.
"""

from culturemeter.analysis.comparison import compare_models
from culturemeter.analysis.decoupling import decoupling
from culturemeter.analysis.metrics import accuracy, smooth_coverage, total_coverage
from culturemeter.analysis.transfer import pairwise_coverage, scenario_coverage
from culturemeter.analysis.translations import translation_quality
from culturemeter.analysis.western import western_bias
from culturemeter.benchmarks import load_items
from culturemeter.benchmarks.scenes import load_prompts
from culturemeter.builder.items import build_items
from culturemeter.builder.ratings import rating_sheet, read_ratings
from culturemeter.builder.translating import translate_missing
from culturemeter.builder.validation import back_translation_bleu, cosine_to_english
from culturemeter.builder.wikidata import wikidata_facts
from culturemeter.core.errors import CulturemeterError, CulturemeterWarning
from culturemeter.runs.debate.judging import judge_bias
from culturemeter.runs.debate.methods import debate
from culturemeter.runs.evaluation import evaluate
from culturemeter.runs.extraction import extract_choice
from culturemeter.runs.loading import list_runs, load_answers
from culturemeter.runs.long_form.categories import categorize
from culturemeter.runs.long_form.scoring import score_long_answers
from culturemeter.runs.training import fine_tune
from culturemeter.runs.translation import translate_items

__all__ = [
    "CulturemeterError",
    "CulturemeterWarning",
    "accuracy",
    "back_translation_bleu",
    "build_items",
    "categorize",
    "compare_models",
    "cosine_to_english",
    "debate",
    "decoupling",
    "evaluate",
    "extract_choice",
    "fine_tune",
    "judge_bias",
    "list_runs",
    "load_answers",
    "load_items",
    "load_prompts",
    "pairwise_coverage",
    "rating_sheet",
    "read_ratings",
    "scenario_coverage",
    "score_long_answers",
    "smooth_coverage",
    "total_coverage",
    "translate_items",
    "translate_missing",
    "translation_quality",
    "western_bias",
    "wikidata_facts",
]
