"""Sound: the command list, and the OpenAL back end that executes it. Nothing loads until used."""


def status() -> str:
    """One line on the OpenAL library and the sound device, which it opens for a moment."""
    from stepframe.engine.audio.device import describe_platform

    return describe_platform()
