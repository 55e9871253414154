"""The remarks of whatever was read, in the words that an audit from Python would give them."""

from analysis._document.templates import sentences
from analysis._inputs.names import option


def notes(read):
    return sentences("_notes.jinja", remarks=read.remarks, option=option)


def cautions(read):
    return sentences("_cautions.jinja", remarks=read.remarks, option=option, audit="concept")
