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
    # For reassigning a landmark, as multiples of `stability`. Higher is calmer, and less fit.
    untried_charge: float = 2.8  # In a change that was found just now.
    proven_charge: float = 1.15  # In one that has outlasted the probation.
    breeding_charge: float = 0.85  # In the population. Lower breeds bolder changes; fewer pay.


class Effort(NamedTuple):
    """Each pass covers the whole map with windows."""

    tuning: Tuning
    passes: int = 1
    # Passes times landmarks. A small map gets more passes, and a very large one fewer.
    least_visits: int = 0
    most_visits: int = 2**62

    def passes_for(self, landmarks: int) -> int:
        landmarks = max(landmarks, 150)  # A tiny map is soon exhausted.
        passes = max(self.passes, self.least_visits // landmarks)
        return max(min(passes, self.most_visits // landmarks), min(self.passes, 10))


ARRIVAL = Tuning(
    window_clusters=9,
    elite_sweeps=2,
    mutation_temperature=0.2,
    sweep_temperature=0.07,
    generations=1,
)
# A split or a merge that is due cannot wait, and a larger window has a better place for it.
WRONG_COUNT = ARRIVAL._replace(window_clusters=12, elite_mutations=5)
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
    least_visits=3000,
)
EFFORTS = {
    "quick": Effort(Tuning(elite_sweeps=20)),
    "normal": Effort(
        Tuning(elite_mutations=12, recombines=True),
        passes=5,
        least_visits=16_000,
    ),
    "thorough": Effort(
        Tuning(
            window_clusters=12,
            elite_mutations=20,
            elite_sweeps=70,
            mutation_temperature=0.7,
            sweep_temperature=0.09,
            recombines=True,
        ),
        passes=120,
        least_visits=220_000,
        most_visits=1_200_000,
    ),
}
