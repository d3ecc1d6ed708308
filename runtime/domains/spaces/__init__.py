"""What the Gymnasium and PettingZoo domains share: agents whose observations and actions are Gymnasium spaces."""

ACTIONS, OBS = range(2)
"""The first sensors' numbers. `Obs` with n arguments is `OBS + n`, and a team's `Active` comes last."""
