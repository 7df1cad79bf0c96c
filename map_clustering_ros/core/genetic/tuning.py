"""How much the memetic engine searches in one window, and how often over a whole map."""

from typing import NamedTuple


class Tuning(NamedTuple):
    """Temperatures are in fitness times landmarks, of which one cut route costs about 0.07."""

    window_clusters: int = (
        16  # More can even out sizes over a longer way, and each step costs more.
    )
    # The elite's own generation. Merges and splits find what moving a border cannot.
    elite_mutations: int = 0
    elite_sweeps: int = 24  # Of annealing along the borders. Time grows in step.
    mutation_temperature: float = 0.5  # Higher leaves deeper optima, and wastes more children.
    sweep_temperature: float = 0.06  # Higher needs more sweeps to cool down from.
    recombines: bool = False  # Whether annealing's result gets back the patches that it spoilt.
    # The population's generations, and the same two figures for each of their children.
    generations: int = 0
    mutations: int = 2
    sweeps: int = 5
    probation: int = 5  # Searches that a change must outlast. Longer is calmer, and misses more.
    contestants: int = 10  # In a tournament. More puts the effort into fewer individuals.
    tolerance: float = 0.0  # Fitness by which one may trail the elite. More keeps unlike ones.


class Effort(NamedTuple):
    """Each pass covers the whole map with windows."""

    tuning: Tuning
    least_passes: int = 1
    most_passes: int = 1
    landmark_visits: int = 0  # Between those limits, a small map gets more passes than a large one.


ARRIVAL = Tuning(
    window_clusters=8,
    elite_sweeps=3,
    mutation_temperature=0.2,
    sweep_temperature=0.05,
    generations=1,
)
WRONG_COUNT = ARRIVAL._replace(elite_mutations=6)  # A split or a merge that is due cannot wait.
MANY_ARRIVALS = Tuning(elite_mutations=16, mutation_temperature=0.3)
# Bold children that stay although they lose, for `alternatives`.
DIVERSIFYING = Effort(
    Tuning(
        elite_sweeps=0,
        mutation_temperature=3.0,
        generations=4,
        mutations=6,
        sweeps=12,
        probation=0,
        contestants=1,
        tolerance=0.02,
    ),
    most_passes=20,
    landmark_visits=4000,
)
EFFORTS = {
    "quick": Effort(Tuning(elite_sweeps=20)),
    "normal": Effort(
        Tuning(elite_mutations=12, recombines=True),
        least_passes=3,
        most_passes=80,
        landmark_visits=6500,
    ),
    "thorough": Effort(
        Tuning(
            window_clusters=12,
            elite_mutations=20,
            elite_sweeps=70,
            sweep_temperature=0.09,
            recombines=True,
        ),
        least_passes=10,
        most_passes=130,
        landmark_visits=400_000,
    ),
}
