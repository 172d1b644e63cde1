"""Signals whose mix can be worked out, and ways to measure one."""

import numpy as np

import stepframe as sf
from support.needs import lacking

RATE = 48_000


def sine(hertz=480, seconds=0.1, rate=RATE, peak=0.5):
    return (peak * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype("f4")


def tone(hertz=480, seconds=0.1, rate=RATE, peak=0.5):
    return sf.Sound(sine(hertz, seconds, rate, peak), rate)


def loudness(samples):
    """For each channel, the peak of a sine with the same power."""
    return np.sqrt(2 * np.mean(np.square(samples), axis=0))


def strongest_hertz(channel, rate=RATE):
    return np.abs(np.fft.rfft(channel)).argmax() * rate / len(channel)


def loopback():
    try:
        return sf.Mixer.loopback(RATE)
    except sf.Error as error:
        lacking(f"OpenAL: {error}")
