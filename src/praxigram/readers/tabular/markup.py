"""XML, with nothing that could expand or be fetched."""

from xml.parsers import expat

from praxigram.errors import InputError


def xml_parser(name: str) -> expat.XMLParserType:
    """An Expat parser that refuses a document type, and with it every entity but XML's own."""

    def refuse(*_: object) -> None:
        raise InputError(
            f"{name} declares a document type (<!DOCTYPE>), which Praxigram does not read because "
            "it can define entities. Remove the declaration."
        )

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse
    return parser
