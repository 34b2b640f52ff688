"""The cases of the other commands: operators alone, readers, studies and plots."""

from dataclasses import replace

from . import files
from .case import Case, Sizes, tenfold
from .parts import FORWARD_MAPS
from .sampling import CURVE, HILL, PIXELS, RUN, STEPS, problem

PLOT_KINDS = ("field", "histogram", "pairs", "fit", "residuals", "trace", "rank")
LINE = "domain D = interval(0, 1)\nlet m = n\nlet t = midpoints(n)\nlet u = field(D, sin(40 * t^2 + seed))"
SQUARE = (
    "domain D = box([0, 1], [0, 1])\nlet t = midpoints(side^2)\n"
    "let u = field(D, reshape(sin(900 * t^2 + seed), side, side))"
)
SCALAR_FUNCTIONS = "exp log log1p sqrt abs sin cos tan tanh atan erf sigmoid softplus step"


def evaluation(name: str, model: str, sizes: Sizes, growth: float = 1) -> Case:
    """The model defines G. Its sum is printed, so that no time goes on text."""
    return Case(name, model, sizes, ("eval", "model.bip", "sum(G)"), growth)


def operators() -> list[Case]:
    """Both the field and the result have n entries."""

    def on_line(name: str, growth: float = 1, formula: str = "", small: int = 400) -> Case:
        forward = f"forward G = {formula}" if formula else FORWARD_MAPS[name]
        return evaluation(f"eval/{name}", f"{LINE}\n{forward}", tenfold(small), growth)

    def on_square(name: str, growth: float = 1) -> Case:
        return evaluation(f"eval/{name}", f"{SQUARE}\n{FORWARD_MAPS[name]}", tenfold(900), growth)

    arrays = "concat(cumsum(t), flatten(transpose(reshape(t, n / 4, 4))), dot(t, t), mean(t), min(t), max(t))"
    return [
        *(on_line(name) for name in ("points", "cells", "antiderivative", "heat", "heat_with_source")),
        *(on_line(name) for name in ("diffusion", "ode")),
        # The places may be uneven, so each takes a pass over the cells that it sees.
        *(on_line(name, 2, small=40) for name in ("blur", "formula_kernel", "sampled_kernel", "spectrum")),
        *(on_line(name, 2, small=20) for name in ("fredholm", "abel")),
        on_line("norms", formula="[norm(u), norm(u, BV), norm(u, L(3)), integral(u)]"),
        on_line("interpolate", formula="interpolate(t, t^2)(0.25 + t / 2)"),
        on_line("arrays", formula=arrays, small=10_000),
        on_line("pick", formula="pick(reshape(t, n, 1), linspace(1, length(t), n), 1 + 0 * t)", small=10_000),
        on_line(
            "functions", formula=" + ".join(f"{name}(t)" for name in SCALAR_FUNCTIONS.split()), small=10_000
        ),
        *(on_square(name) for name in ("plane_blur", "radon", "fan_beam", "plane_heat")),
        on_square("plane_diffusion", 1.5),
        evaluation(
            "eval/coefficients",
            "domain D = interval(0, 1)\nprior u ~ matern(cosine(D), 1.5, 0.2, modes = n)\n"
            "data G = simulate(seed = seed)\nobserve G ~ normal(coefficients(u), 1)",
            tenfold(1000),
        ),
    ]


def readers() -> list[Case]:
    return [
        replace(
            evaluation(f"read/{file}", f'data G = read("{file}"){entry}', tenfold(20_000)),
            files={file: write},
        )
        for file, (write, entry) in files.FORMATS.items()
    ]


def studies() -> list[Case]:
    models = {
        "gaussian": problem("", "matern", truth=CURVE),
        "laplace": problem("", truth=CURVE),
        "poisson": problem("", "matern", "blur", "poisson", truth=CURVE),
    }
    flags = ("model.bip", "--seed", "{seed}", "--threads", "1", "--quiet", "--json")
    replicates = {"calibrate": ("--replicates", "20")}
    return [
        replace(model, name=f"{study}/{name}", command=(study, *flags, *replicates.get(study, ())), twin=())
        for study in ("stability", "converge", "calibrate", "map")
        for name, model in models.items()
    ] + [
        replace(model, command=("map", *flags), twin=())
        for model in (
            problem("map/edges", "cauchy_process", truth=STEPS),
            problem("map/image", "plane_variation", "plane_blur", truth=HILL, sizes=PIXELS, growth=1.5),
        )
    ]


def outputs() -> list[Case]:
    short_run = (*RUN, "--draws", "100")
    line = replace(problem("", "normal_process", "points", truth=CURVE, data="n"), preparation=short_run)
    image = replace(
        problem("", "plane_fourier", "plane_blur", truth=HILL, sizes=PIXELS), preparation=short_run
    )
    kinds = ("--kind", ",".join(PLOT_KINDS))
    return [
        replace(model, name=name, command=command, twin=())
        for name, model, command in (
            ("plot/terminal", line, ("plot", "run", *kinds)),
            ("plot/svg", line, ("plot", "run", *kinds, "--svg", "figures")),
            ("plot/image_terminal", image, ("plot", "run")),
            ("plot/image_svg", image, ("plot", "run", "--svg", "figures")),
            ("plot/png", image, ("plot", "run", "--png", "figures")),
            ("command/summary", line, ("summary", "run")),
            ("command/check", replace(line, preparation=()), ("check", "model.bip")),
        )
    ]


def cases() -> list[Case]:
    return operators() + readers() + studies() + outputs()
