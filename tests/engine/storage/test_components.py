import numpy as np
import pytest

import stepframe as sf
from support.kinds import Health


class Everything(sf.ColumnComponent):
    a: float
    b: int = 2**40
    c: bool = False
    turn: sf.Quat = sf.Quat.identity()


def test_fields_have_the_documented_dtypes(world):
    one = world.get(world.spawn(Everything(a=1)), Everything)
    ((batch,),) = world.columns(Everything)

    assert [type(each) for each in (one.a, one.b, one.c, one.turn)] == [float, int, bool, sf.Quat]
    assert [each.dtype for each in (batch.a, batch.b, batch.c)] == [np.float32, np.int64, np.bool_]
    assert (one.b, batch.turn.shape) == (2**40, (1, 4))


def test_a_subclass_has_its_bases_fields_in_columns_of_its_own(world):
    class Shielded(Health):
        shield: sf.Float = 2.0

    entity = world.spawn(Health(points=1), Shielded(points=5))

    assert (world.get(entity, Health).points, world.get(entity, Shielded).points) == (1, 5)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Everything(), "Everything.a has no default"),
        (lambda: Health(point=1), "Did you mean 'points'"),
        (lambda: Health(1), "by name"),
        (lambda: Health(points=1.5), "Health.points must hold integers"),
        (lambda: Health(points=2**70), "Health.points"),
        (lambda: Health(alive="yes"), "Health.alive"),
        (
            lambda: type("Bad", (sf.ColumnComponent,), {"__annotations__": {"s": str}}),
            "plain class",
        ),
    ],
)
def test_a_bad_field_is_named(make, words):
    with pytest.raises(sf.Error, match=words):
        make()


def test_a_misspelt_field_cannot_be_assigned():
    with pytest.raises(AttributeError):
        Health().pionts = 1


def test_shared_values_compare_by_value_and_cannot_change():
    one, other = (sf.Renderable(sf.Mesh.cube(), sf.Material("red")) for _ in range(2))

    assert one == other
    assert len({one, other, sf.Layers.of(0, 3), sf.Layers(9)}) == 2
    with pytest.raises(AttributeError, match="immutable"):
        one.render_order = 1


@pytest.mark.parametrize(
    ("mask", "words"),
    [(~4, "ALL_LAYERS & ~mask"), (1 << 32, "32 bits"), (1.0, "integer"), (True, "integer")],
)
def test_a_bad_mask_is_refused_everywhere(world, mask, words):
    for use in (
        sf.Layers,
        lambda mask: sf.Camera(layer_mask=mask),
        lambda mask: sf.PointLight(layer_mask=mask),
        lambda mask: sf.build_render_list(world, layer_mask=mask),
        lambda mask: sf.collect_scene_lights(world, layer_mask=mask),
    ):
        with pytest.raises(sf.Error, match=words):
            use(mask)


def test_layers_combine_as_sets_of_bits():
    assert sf.Layers.of(0) | sf.Layers.of(3) == 1 | sf.Layers.of(3) == sf.Layers(9)
    assert sf.Layers.of(0, 3) & 3 == sf.Layers.of(0)
    assert sf.ALL_LAYERS & ~sf.Layers.of(0) == sf.Layers.of(*range(1, 32))


def test_only_a_fields_own_view_is_assigned_without_a_copy(world):
    a, b = (world.get(world.spawn(sf.Transform((x, 2, 3))), sf.Transform) for x in (1, 7))

    a.scale = a.position
    b.position = a.position
    a.position += sf.Vec3(1, 0, 0)

    assert [a.scale.tolist(), b.position.tolist()] == [[1, 2, 3]] * 2
    assert a.position.tolist() == [2, 2, 3]
