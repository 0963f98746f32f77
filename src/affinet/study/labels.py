"""What figures and tables call the methods, factors, levels and measures."""

import re
from dataclasses import dataclass

from affinet.study import performance
from affinet.study.design import Point
from affinet.study.scores import ERROR

STATISTICS = {
    performance.BIAS: "Bias",
    performance.EMPIRICAL_SE: "Empirical SE",
    performance.MODEL_SE: "Model SE",
    performance.RELATIVE_SE_ERROR: "Relative error of SE",
    performance.RMSE: "RMSE",
    performance.MSE: "MSE",
    performance.RELATIVE_PRECISION: "Gain in precision",
    performance.COVERAGE: "Coverage",
    performance.DEBIASED_COVERAGE: "Debiased coverage",
    performance.SE: "Mean SE",
    ERROR: "Error",
}
BUILT_IN = STATISTICS | {
    "method": "Method",
    "measure": "Measure",
    "parameter": "Parameter",
    "failed": "Share failed",
    "warned": "Share warned",
    "unconverged": "Share not converged",
    "cpu_seconds": "CPU seconds per fit",
}


@dataclass(frozen=True)
class Labels:
    """The config's ``labels``. All that these methods return is plain text."""

    given: dict[str, str]

    def __call__(self, name: str) -> str:
        """A cell of a parameter, such as gamma_0_1, takes the label of the whole."""
        if name in self.given or name in BUILT_IN:
            return " ".join((BUILT_IN | self.given)[name].split())
        if (cell := re.fullmatch(r"(.+?)((?:_\d+)+)", name)) and cell[1] in self.given:
            return f"{self(cell[1])}[{cell[2][1:].replace('_', ', ')}]"
        return name.replace("_", " ")

    def measure(self, name: str) -> str:
        prefix = next(filter(name.startswith, STATISTICS), None)
        if prefix and name not in self.given:
            return f"{self(prefix)}, {self(name.removeprefix(prefix))}"
        return self(name)

    def subject(self, method: str, baseline: str = "") -> str:
        return f"{self(method)} − {self(baseline)}" if baseline else self(method)

    def level(self, level: str) -> str:
        """A fraction such as 1/3, spelt to the last digit in the config, is cut short."""
        if level not in self.given and re.fullmatch(r"-?\d+\.\d{12,}", level):
            return f"{float(level):.4g}"
        return self.given.get(level) or {"True": "yes", "False": "no"}.get(level) or self(level)

    def point(self, point: Point) -> str:
        """Numbers and truth values need their factor's name, and labels speak for themselves."""
        parts = []
        for factor, level in point.items():
            if level in ("True", "False"):
                parts.append(f"{'with' if level == 'True' else 'no'} {self(factor)}")
            elif level[0].isalpha():
                parts.append(self(level))
            else:
                parts.append(f"{self(factor)} = {self.level(level)}")
        return ", ".join(parts)
