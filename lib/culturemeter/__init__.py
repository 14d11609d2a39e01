from culturemeter.benchmarks import load_items
from culturemeter.runs.evaluation import evaluate
from culturemeter.runs.loading import load_answers, list_runs
from culturemeter.runs.extraction import extract_choice
