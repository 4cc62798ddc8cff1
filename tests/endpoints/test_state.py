"""State replay. The part that every store must pass is in tests/stores."""

from tests.support.events import event, numbered, user
from tests.support.site import S, refusal


def setting(value, key="refund_status", **actions):
    return event(actions={"state_delta": {key: value}, **actions})


def test_a_change_says_from_what_to_what(store, site):
    store.write(numbered([setting("asked"), user("Hi"), setting("issued"), setting(None)]))

    def changes(number):
        answer = site.read(f"{S}/state?atEventId=e{number:05}")
        return [
            (c["beforeKnown"], c["before"], c["after"], c["cleared"]) for c in answer["changes"]
        ]

    assert [changes(number) for number in range(4)] == [
        [(False, None, "asked", False)],
        [],
        [(True, "asked", "issued", False)],
        [(True, "issued", None, True)],
    ]
    assert "replay" in site.read(f"{S}/state")["note"]


def test_a_rewinds_compensating_delta_is_replayed(store, site):
    back = setting("asked", rewind_before_invocation_id="run-1")
    store.write(numbered([setting("asked"), setting("issued"), back]))
    assert site.read(f"{S}/state")["replayed"] == {"refund_status": "asked"}


def test_a_value_off_the_list_is_hidden_before_and_after(store, site):
    store.write(numbered([setting("one", "note"), setting("two", "note")]))
    (change,) = site.read(f"{S}/state")["changes"]
    assert (change["key"], change["before"], change["after"]) == (
        "note",
        "[redacted]",
        "[redacted]",
    )


def test_the_timeline_has_key_names_only(store, site):
    store.write(numbered([setting("issued")]))
    response = site.get(f"{S}/timeline")
    assert response.json["events"][0]["stateKeysChanged"] == ["refund_status"]
    assert "issued" not in response.text


def test_a_replay_past_the_limit_is_refused_and_one_at_it_is_not(store, make_site):
    store.write(numbered(setting(n) for n in range(2101)))
    site = make_site(limits={"replay_events": 2100})
    assert refusal(site.get(f"{S}/state")) == (413, "too_long_to_replay")
    assert site.read(f"{S}/state?atEventId=e02099")["replayed"] == {"refund_status": 2099}
