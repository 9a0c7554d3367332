import pytest
from oci.data_catalog import DataCatalogClient, models

from lakegauge_sandbox.oci.tenancy import CATALOG
from tests.sandbox.oci.helpers import HERE, refused

FLIGHTS = "ADW/ADWUSER01/FLIGHTS"


@pytest.fixture
def catalog(oci):
    return oci.client(DataCatalogClient)


@pytest.fixture
def entity(oci):
    return CATALOG, oci.catalog.harvest("ADW"), oci.catalog.harvest(FLIGHTS)


def setting(key, value):
    return models.UpdateEntityDetails(
        custom_property_members=[models.CustomPropertySetUsage(key=key, value=value)]
    )


@pytest.mark.parametrize(
    ("merges", "left"), [(True, {"Owner": "ops", "State": "up"}), (False, {"State": "up"})]
)
def test_an_update_merges_or_replaces_members(oci, catalog, entity, merges, left):
    keys = oci.catalog.define({"Owner": [], "State": ["up", "down"]})
    oci.catalog.label(FLIGHTS, {"Owner": "ops"})
    oci.catalog.merges = merges

    catalog.update_entity(*entity, setting(keys["State"], "up"))

    assert oci.catalog.shown()[FLIGHTS] == left


def test_a_stale_etag_and_a_value_off_the_list_are_refused(oci, catalog, entity):
    key = oci.catalog.define({"State": ["up", "down"]})["State"]
    etag = catalog.get_entity(*entity).headers["etag"]
    oci.catalog.label(FLIGHTS, {"State": "down"})

    with refused(412, "NoEtagMatch"):
        catalog.update_entity(*entity, setting(key, "up"), if_match=etag)
    with refused(400, "InvalidParameter"):
        catalog.update_entity(*entity, setting(key, "sideways"))

    assert oci.catalog.shown()[FLIGHTS] == {"State": "down"}


def test_a_property_takes_values_only_once_it_is_associated(oci, catalog, entity):
    namespace = catalog.create_namespace(CATALOG, models.CreateNamespaceDetails(display_name="dev")).data.key
    details = models.CreateCustomPropertyDetails(display_name="State", data_type="TEXT")
    key = catalog.create_custom_property(CATALOG, namespace, details).data.key
    with refused(400, "InvalidParameter"):
        catalog.update_entity(*entity, setting(key, "up"))

    [entity_type] = catalog.list_types(CATALOG, name="Data Entity").data.items
    association = models.TypeCustomPropertyDetails(custom_property_ids=[key])
    catalog.associate_custom_property(CATALOG, entity_type.key, association)
    catalog.update_entity(*entity, setting(key, "up"))

    assert oci.catalog.shown()[FLIGHTS] == {"dev/State": "up"}


def test_allowed_values_can_only_grow(oci, catalog):
    key = oci.catalog.define({"State": ["up"]})["State"]
    [namespace] = catalog.list_namespaces(CATALOG).data.items

    def allow(*values):
        details = models.UpdateCustomPropertyDetails(allowed_values=list(values))
        return catalog.update_custom_property(CATALOG, namespace.key, key, details).data.allowed_values

    assert allow("up", "down") == ["up", "down"]
    with refused(400, "InvalidParameter"):
        allow("down")


def test_names_match_in_any_case_and_twins_span_pages(oci, catalog, entity):
    twin = oci.catalog.harvest(FLIGHTS, twin=True)
    oci.catalog.harvest("ADW/ADWUSER01/FLIGHTS_OLD")
    oci.catalog.page_size = 1

    first = catalog.list_entities(*entity[:2], display_name="flights", limit=100)
    second = catalog.list_entities(*entity[:2], display_name="flights", page=first.next_page)

    assert [each.key for each in first.data.items + second.data.items] == [entity[2], twin]
    assert not second.has_next_page


def test_reading_does_not_grant_writing(oci, entity, client_with):
    key = oci.catalog.define({"State": []})["State"]
    grant = f"read data-catalog-data-assets {HERE} where target.catalog.id = '{CATALOG}'"
    reader = client_with(DataCatalogClient, grant)

    assert reader.get_entity(*entity).data.display_name == "FLIGHTS"
    with refused(404, "NotAuthorizedOrNotFound"):
        reader.update_entity(*entity, setting(key, "up"))
    with refused(404, "NotAuthorizedOrNotFound"):
        reader.list_namespaces(CATALOG)
