"""`Script`, and the steps that it runs.

script      the component, and the event of its end
base        what every step is, and `SELF`
steps       those that wait, act, or hold others
tween       `Tween`, and `tweened` for what a field is and how it is written
plan        a script's steps, laid out in lanes
"""
