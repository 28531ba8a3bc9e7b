"""Ratings from the arena's votes, by the model of Bradley and Terry (1952)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

_POINTS = 400 / math.log(10)  # Elo's scale: 400 points are odds of ten to one
_CENTRE = 1000
_PRIOR_PRECISION = 0.1  # weak, but it keeps an unbeaten system's rating finite
_UPPER_QUANTILE = 0.975  # of a 95% interval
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
    won: float  # the share of its votes, with a tie as half
    too_few: bool  # whether it has too few voters for its rating to hold for anyone else
    latest: float  # the time of its last vote
    league: int  # shared by the rows that a chain of votes joins, which alone can be compared


@dataclass(frozen=True)
class _Fit:
    strengths: NDArray  # (entrants,), in log odds
    covariance: NDArray  # (entrants, entrants)
    residuals: NDArray  # (votes,): each share less its fitted chance


def bradley_terry(votes: Sequence[Vote]) -> list[Standing]:
    """The leaderboard. The league that was last voted in comes first, and within a league the best."""
    if not votes:
        return []
    latest = {}
    for vote in sorted(votes, key=lambda vote: vote.time):
        latest[vote.a] = vote.time
        latest[vote.b] = vote.time
    entrants = sorted(latest)
    sides = _design_matrix(votes, entrants)
    took_part = abs(sides)
    shares = np.array([vote.share for vote in votes])
    fit = _fit(sides, shares)

    # Only differences within a league are known, so each strength is given against its league's mean.
    _, leagues = connected_components(took_part.T @ took_part)
    same_league = leagues[:, None] == leagues
    centring = np.eye(len(entrants)) - same_league / same_league.sum(axis=0)
    ratings = _CENTRE + _POINTS * centring @ fit.strengths

    cast_by = _voter_matrix(votes)
    played = took_part.sum(axis=0)
    # Kish's effective number, which is smaller where a few voters cast most of the votes.
    voters = played**2 / (cast_by @ took_part).power(2).sum(axis=0)
    margins = _POINTS * _margins(fit, sides, cast_by, centring, voters)
    won = 0.5 + (shares - 0.5) @ sides / played
    standings = [
        Standing(
            system=entrant.system,
            weights=entrant.weights,
            rating=ratings[n],
            ci_low=ratings[n] - margins[n],
            ci_high=ratings[n] + margins[n],
            votes=int(played[n]),
            won=won[n],
            too_few=round(voters[n]) < _FEWEST_VOTERS,
            latest=latest[entrant],
            league=int(leagues[n]),
        )
        for n, entrant in enumerate(entrants)
    ]
    last_vote = {each.league: each.latest for each in sorted(standings, key=lambda each: each.latest)}
    return sorted(standings, key=lambda each: (-last_vote[each.league], each.league, -each.rating))


def _design_matrix(votes: Sequence[Vote], entrants: Sequence[Entrant]) -> sparse.csr_array:
    """(votes, entrants): 1 for a vote's `a`, and -1 for its `b`."""
    column_of = {entrant: column for column, entrant in enumerate(entrants)}
    rows = np.arange(len(votes)).repeat(2)
    columns = [column_of[entrant] for vote in votes for entrant in (vote.a, vote.b)]
    signs = np.tile([1.0, -1.0], len(votes))
    return sparse.csr_array((signs, (rows, columns)))


def _voter_matrix(votes: Sequence[Vote]) -> sparse.csr_array:
    """(voters, votes): 1 where the voter cast the vote."""
    _, rows = np.unique([vote.voter for vote in votes], return_inverse=True)
    return sparse.csr_array((np.ones(len(votes)), (rows, np.arange(len(votes)))))


def _fit(sides: sparse.csr_array, shares: NDArray) -> _Fit:
    """Fits P(a beats b) = sigmoid(strength of a - strength of b) by Newton's method, under a normal prior.

    This is ridge logistic regression. statsmodels fits that too, but gives no covariance for it.
    """
    strengths = np.zeros(sides.shape[1])
    prior = _PRIOR_PRECISION * np.eye(len(strengths))
    for _ in range(_NEWTON_STEPS):
        chances = special.expit(sides @ strengths)
        weights = chances * (1 - chances)
        information = (sides.T @ (sides * weights[:, None])).toarray()
        covariance = np.linalg.inv(information + prior)
        gradient = sides.T @ (shares - chances) - _PRIOR_PRECISION * strengths
        step = covariance @ gradient
        strengths += step
        if np.abs(step).max() < 1e-6:
            break
    return _Fit(strengths, covariance, shares - chances)


def _margins(
    fit: _Fit, sides: sparse.csr_array, cast_by: sparse.csr_array, centring: NDArray, voters: NDArray
) -> NDArray:
    """(entrants,): half the width of each centred strength's 95% interval.

    One voter's votes go together, so this is a sandwich estimate, clustered by voter. It is never narrower than Wald's
    interval, nor wider than the prior's.
    """
    influences = cast_by @ (sides * fit.residuals[:, None]) @ fit.covariance @ centring  # (voters, entrants)
    degrees = np.maximum(voters - 1, 1)
    sandwich_variance = (influences**2).sum(axis=0) * (degrees + 1) / degrees
    sandwich = special.stdtrit(degrees, _UPPER_QUANTILE) * np.sqrt(sandwich_variance)
    critical = special.ndtri(_UPPER_QUANTILE)
    wald = critical * np.sqrt((centring @ fit.covariance @ centring).diagonal())
    prior = critical * np.sqrt(centring.diagonal() / _PRIOR_PRECISION)
    return sandwich.clip(wald, prior)
