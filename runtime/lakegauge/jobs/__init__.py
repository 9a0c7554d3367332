"""The loop: record a load, gauge it, publish the status, and sweep up what was missed.

Only a worker's own modules import Arrow or a driver, and only when work is done.
"""
