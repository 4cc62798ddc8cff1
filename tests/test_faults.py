"""The quick version of the drill that `make bench` runs with 10,000 requests."""

from tests.support import load


def test_callers_get_their_own_audited_data_through_every_outage(tmp_path, postgres):
    outcome = load.run(tmp_path, postgres, at_least=700)
    assert outcome["faults"] == dict.fromkeys(outcome["faults"], 0)
    assert outcome["statuses"].keys() == {200, 403, 503}
