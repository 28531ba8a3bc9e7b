"""Bradley-Terry ratings from the arena's votes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

_POINTS = 400 / math.log(10)  # Elo's scale: 400 points are odds of ten to one
_CENTRE = 1000
_PRIOR_PRECISION = 0.1  # weak, but it keeps an unbeaten system's rating finite
_UPPER = 0.975
_FEWEST_VOTERS = 6  # five all choose one way once in 16 tries
_NEWTON_STEPS = 50


class Entrant(NamedTuple):
    """A row of the leaderboard."""

    system: str
    weights: str = ""  # their digest, where it is known


class Vote(NamedTuple):
    a: Entrant
    b: Entrant
    share: float  # of the win that goes to `a`: 1, 0.5 or 0
    voter: str  # a random token for one visit
    time: float = 0


@dataclass(frozen=True)
class Standing:
    system: str
    weights: str
    rating: float
    ci_low: float
    ci_high: float
    votes: int
    won: float  # share, with a tie as half
    too_few: bool  # voters, for the rating to speak for anyone else
    latest: float  # the time of its last vote
    league: int  # shared by the rows that a chain of votes joins, which alone can be compared


def bradley_terry(votes: Sequence[Vote]) -> list[Standing]:
    """Fits P(a beats b) = sigmoid(strength a - strength b). The league last voted in is first, best first."""
    latest = {entrant: vote.time for vote in sorted(votes, key=lambda vote: vote.time) for entrant in vote[:2]}
    if not latest:
        return []
    entrants = {entrant: n for n, entrant in enumerate(sorted(latest))}
    ends = np.array([(entrants[vote.a], entrants[vote.b]) for vote in votes])
    rows = np.arange(len(votes))
    sides = sparse.csr_array((np.tile([1.0, -1.0], len(votes)), (rows.repeat(2), ends.ravel())))  # (votes, entrants)
    shares = np.array([vote.share for vote in votes])
    strengths = np.zeros(len(entrants))
    identity = np.eye(len(entrants))
    for _ in range(_NEWTON_STEPS):
        chances = special.expit(sides @ strengths)
        information = (sides.T @ (sides * (chances * (1 - chances))[:, None])).toarray()
        covariance = np.linalg.inv(information + _PRIOR_PRECISION * identity)
        strengths += (step := covariance @ (sides.T @ (shares - chances) - _PRIOR_PRECISION * strengths))
        if np.abs(step).max() < 1e-6:
            break

    leagues = connected_components(abs(sides).T @ abs(sides))[1]
    joined = leagues[:, None] == leagues
    centring = identity - joined / joined.sum(axis=0)  # only differences are known: each is against its league's mean
    cast_by = np.unique([vote.voter for vote in votes], return_inverse=True)[1]
    by_voter = sparse.csr_array((np.ones(len(votes)), (cast_by, rows)))
    played = abs(sides).sum(axis=0)
    voters = played**2 / (by_voter @ abs(sides)).power(2).sum(axis=0)  # fewer, where some cast most of the votes
    # One voter's votes go together, so the interval is the wider of Wald's and a sandwich estimate over voters.
    pulls = by_voter @ (sides * (shares - chances)[:, None]) @ covariance @ centring
    free = np.maximum(voters - 1, 1)
    wald = (centring @ covariance @ centring).diagonal()
    halves = special.stdtrit(free, _UPPER) * np.sqrt((pulls**2).sum(axis=0) * (free + 1) / free)
    halves = _POINTS * halves.clip(*special.ndtri(_UPPER) * np.sqrt([wald, centring.diagonal() / _PRIOR_PRECISION]))
    ratings = _CENTRE + _POINTS * centring @ strengths
    won = 0.5 + (shares - 0.5) @ sides / played
    standings = [
        Standing(
            *entrant,
            rating=ratings[n],
            ci_low=ratings[n] - halves[n],
            ci_high=ratings[n] + halves[n],
            votes=int(played[n]),
            won=won[n],
            too_few=round(voters[n]) < _FEWEST_VOTERS,
            latest=latest[entrant],
            league=int(leagues[n]),
        )
        for entrant, n in entrants.items()
    ]
    active = {each.league: each.latest for each in sorted(standings, key=lambda each: each.latest)}
    return sorted(standings, key=lambda each: (-active[each.league], each.league, -each.rating))
