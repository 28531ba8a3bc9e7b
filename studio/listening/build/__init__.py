"""From a design to a study on disk. `plan_study` checks it, `rehearse` tries its systems, and `build_study` renders."""
