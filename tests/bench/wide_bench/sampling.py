"""The cases of `bip run`."""

from dataclasses import replace

from . import files
from .case import Case, Sizes, tenfold
from .parts import BASES, FORWARD_MAPS, INCREMENTS, LIKELIHOODS, PRIORS, SCALAR_LAWS

RUN = ("run", "model.bip", "-o", "run", "--seed", "{seed}", "--threads", "1", "--quiet")
MODES = tenfold(16)
DYADIC = (16, 128, 2048)
PIXELS = (36, 361, 3600)
FIXED_DATA = "48"

CURVE = "x -> 0.5 * sin(5 * x + seed) + 0.3 * x"
STEPS = "x -> 0.8 * step(x - 0.31) - 0.5 * step(x - 0.68)"
RISING = "x -> 0.8 * step(x - 0.31) + 0.5 * step(x - 0.68) + 0.2 * x"
PATCHES = "(x, y) -> 0.1 + step(0.09 - (x - 0.4)^2 - (y - 0.55)^2)"
HILL = "(x, y) -> sin(3 * x + seed) * cos(2 * y)"


def problem(
    name: str,
    prior: str = "laplace",
    forward: str = "blur",
    likelihood: str = "normal",
    *,
    truth: str = "",
    data: str = FIXED_DATA,
    sizes: Sizes = MODES,
    growth: float = 1,
) -> Case:
    """Without a truth, the data come from a draw of the prior. `data` counts them, and may use n."""
    lines = (
        f"let m = {data}\nlet t = midpoints(m)",
        f"data y = simulate({f'u = {truth}, ' if truth else ''}seed = seed)",
        PRIORS[prior],
        FORWARD_MAPS[forward],
        LIKELIHOODS[likelihood],
    )
    return Case(name, "\n".join(lines), sizes, RUN, growth, twin=(prior, forward, likelihood))


def priors() -> list[Case]:
    hierarchies = [name for name in PRIORS if name.startswith("unknown_")]
    return [
        *(problem(f"law/{law}", law) for law in SCALAR_LAWS),
        *(
            problem(f"basis/{name}", name, sizes=DYADIC, growth=2 if name == "legendre" else 1)
            for name in (*BASES, "fourier", "besov")
        ),
        *(problem(f"prior/{name}", name, truth=CURVE) for name in ("matern", "differences", *hierarchies)),
        *(
            problem(f"process/{law}", f"{law}_process", truth=RISING if law == "gamma" else STEPS)
            for law in INCREMENTS
        ),
        *(
            problem(f"path/{law}", f"{law}_process", "points", truth=STEPS, data="n")
            for law in ("normal", "cauchy", "compound_poisson")
        ),
        problem("path/short_blur", "cauchy_process", "short_blur", truth=STEPS, data="n"),
    ]


def likelihoods() -> list[Case]:
    return [
        problem(f"noise/{name}", "few_modes", "points", name, data="n", sizes=tenfold(30))
        for name in LIKELIHOODS
        if name not in ("photons", "two_lines")
    ]


def operators() -> list[Case]:
    linear = "points formula_kernel sampled_kernel fredholm abel spectrum cells antiderivative derivative"
    return [
        problem(
            f"operator/{name}", "matern" if name in ("diffusion", "ode") else "laplace", name, truth=CURVE
        )
        for name in (*linear.split(), "heat", "heat_with_source", "diffusion", "ode")
    ]


def plane() -> list[Case]:
    def image(prior: str, forward: str, truth: str, growth: float = 1, sizes: Sizes = PIXELS) -> Case:
        name = f"plane/{prior}_{forward.removeprefix('plane_')}"
        return problem(name, f"plane_{prior}", forward, truth=truth, sizes=sizes, growth=growth)

    return [
        image("matern", "plane_blur", HILL),
        image("fourier", "plane_blur", HILL),
        image("matern", "fan_beam", HILL, 1.5),
        image("laplace", "plane_heat", HILL),
        image("besov", "radon", PATCHES, sizes=(16, 256, 4096)),
        image("variation", "plane_blur", PATCHES),
        image("variation", "radon", PATCHES, 1.5),
        image("cauchy_sheet", "plane_points", HILL),
        image(
            "jump_sheet", "radon", "(x, y) -> step(x - 0.3) * step(y - 0.4) - step(x - 0.7) * step(y - 0.6)"
        ),
        image("matern", "plane_diffusion", HILL, 1.5),
        image("matern", "plane_level_set", HILL, 1.5),
    ]


def near_misses() -> list[Case]:
    """Each is one step away from a model that a sampler for linear models takes."""
    complete = problem("miss/missing_data", "cauchy_process", "points", data="n")
    simulated = "simulate(seed = seed)"
    return [
        problem("miss/nonlinear_report", forward="nonlinear_report", truth=CURVE),
        problem("miss/two_observes", likelihood="two_lines", truth=CURVE),
        problem(
            "miss/two_observes_on_a_path", "cauchy_process", "points", "two_lines", truth=STEPS, data="n"
        ),
        problem("miss/unknown_width", "matern", "unknown_width", truth=CURVE),
        problem("miss/unknown_width_laplace", forward="unknown_width", truth=CURVE),
        problem("miss/unknown_gain", forward="unknown_gain", truth=CURVE),
        problem("miss/sum_of_priors", "sum", truth=STEPS),
        replace(
            complete,
            model=complete.model.replace(simulated, 'read("gaps.csv").y'),
            files={"gaps.csv": files.record_with_gaps},
        ),
        problem("miss/poisson", "matern", "blur", "poisson", truth=CURVE),
        problem("miss/poisson_on_a_path", "normal_process", "points", "poisson", truth=CURVE, data="n"),
        problem("miss/poisson_edges", "cauchy_process", "blur", "poisson", truth=STEPS),
        problem(
            "miss/poisson_image",
            "plane_positive_variation",
            "plane_blur",
            "photons",
            truth=PATCHES,
            sizes=PIXELS,
        ),
        problem("miss/student_noise_edges", "cauchy_process", "blur", "student_t", truth=STEPS),
        problem("miss/tanh_edges", "cauchy_process", "tanh", truth=STEPS),
        problem("miss/exp", "matern", "exp", truth=CURVE),
        problem("miss/square", "matern", "square", truth=CURVE),
        problem("miss/level_set", "matern", "level_set", truth=CURVE),
    ]


def samplers() -> list[Case]:
    """Those that the other cases do not lead to. Nobody chose them as the fastest, so they have no twins."""
    case = replace(problem("", "matern", "blur", "poisson", truth=CURVE), twin=())
    return [
        *(
            replace(case, name=f"sampler/{name}", command=(*RUN, "--sampler", name))
            for name in ("nuts", "slice", "pcn", "smc")
        ),
        replace(case, name="sampler/direct", command=(*RUN, "--prior")),
    ]


def vectors() -> list[Case]:
    def vector(name: str, model: str, sizes: Sizes, growth: float = 1) -> Case:
        return Case(f"vector/{name}", f"data y = simulate(seed = seed)\n{model}", sizes, RUN, growth)

    rows = "reshape(sin(linspace(1, 20 * n, 20 * n)^2), 20, n)"
    lags = "let p = grid(midpoints(n), midpoints(n))\nlet lags = reshape(abs(p[:, 1] - p[:, 2]), n, n)"
    return [
        vector("regression", f"prior x ~ iid(laplace(), n)\nobserve y ~ normal({rows} @ x, 1)", tenfold(8)),
        vector(
            "groups",
            "prior s ~ half_normal(1)\nprior x ~ iid(normal(0, s), n)\nobserve y ~ poisson(5 * exp(x))",
            tenfold(8),
        ),
        vector("ordered", "prior x ~ ordered(normal(), n)\nobserve y ~ normal(x, 0.5)", tenfold(4)),
        vector(
            "mvnormal",
            f"{lags}\nprior x ~ mvnormal(0, exp(-5 * lags))\nobserve y ~ student_t(4, x, 0.3)",
            tenfold(4),
            3,
        ),
        vector(
            "sequence",
            "prior x ~ series(canonical(naturals()), k -> k^-2, cauchy(), modes = n)\n"
            "observe y ~ normal(cumsum(x[1:12]), 0.1)",
            MODES,
        ),
        Case(
            "vector/potential",
            "prior x ~ iid(normal(), n)\nobserve midpoints(n) ~ potential(y -> sum(sqrt(1 + (y - x)^2)))",
            tenfold(8),
            RUN,
        ),
    ]


def cases() -> list[Case]:
    return priors() + likelihoods() + operators() + plane() + near_misses() + samplers() + vectors()
