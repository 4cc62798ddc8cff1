from playwright.sync_api import expect


def test_an_unknown_address_leads_back_to_the_start(tab):
    page = tab.open("/nowhere", "ops")
    expect(page.get_by_role("heading", name="There is no such page")).to_be_visible()
    expect(page.get_by_label("Persona")).to_have_value("ops@example.com")
    assert tab.violations() == []
