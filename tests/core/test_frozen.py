from dataclasses import field, replace

from superagent.core.frozen import frozen


@frozen
class Login:
    name: str
    key: str = field(default="", repr=False)
    seen: int = field(default=0, compare=False)


@frozen
class Guest(Login):
    pass


def test_records_are_equal_when_their_type_and_compared_fields_are():
    assert Login("a", "k", seen=1) == Login("a", "k", seen=2)
    assert len({Login("a", "k", seen=1), Login("a", "k", seen=2)}) == 1
    assert Login("a", "k") != Login("a", "other")
    assert Login("a") != Guest("a")


def test_a_hidden_field_is_not_printed():
    assert repr(replace(Login("a", "secret"), seen=3)) == "Login(name='a', seen=3)"
