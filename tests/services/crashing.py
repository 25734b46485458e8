"""What helper processes run in place of the real work. Apart from the tests, it is quick to import."""

import os

FATAL = b"ends the process"


def echo(data):
    if data.endswith(FATAL):
        os._exit(1)
    return data


def analyse(data, *arguments):
    from app.services.analysts import analyse_in_helper

    return analyse_in_helper(echo(data), *arguments)
