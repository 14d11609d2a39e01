import shutil
import subprocess

import pytest


@pytest.fixture
def compile_latex(tmp_path, unavailable):
    def compiled(tables):
        if not shutil.which("pdflatex"):
            unavailable("pdflatex is not installed")
        preamble = (
            r"\documentclass{article}\usepackage{booktabs}\usepackage[margin=2cm]{geometry}\begin{document}"
        )
        (tmp_path / "all.tex").write_text(
            "\n".join([preamble, "\\clearpage\n".join(tables), r"\end{document}"]), "utf-8"
        )
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "all.tex"],
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout[-2000:]
        return done.stdout

    return compiled
