extends "res://tests/rig.gd"
## Pawns that the server puts under other actors.

const PLACE := Vector3(100, 0, 0)
const MOORING := {position = Vector3(100, 0, 50), rotation = Vector3(0, 1, 0)}

## Ann's pawn: on the server, for her and for Bob.
var _copies: Array
var _bob: BunchwireSession


func start(settings: Dictionary) -> void:
	add_scene("ferry", Node3D.new(), ["position", "rotation"])
	var scene := add_scene("stander", scripted("stander"), [], settings)
	# So that each piece of news often comes without the others.
	serve({settings = PackedStringArray(["PktLoss=15"])})
	give_pawns(scene)
	var ann := await join("Ann")
	_copies = [await only(server, scene), await pawn_of(ann)]
	_bob = await join("Bob")
	var own := await pawn_of(_bob)
	await until("Bob sees Ann", func(): return actors(_bob, scene).size() == 2)
	_copies += actors(_bob, scene).filter(func(it): return it != own)
	_copies[0].position = PLACE
	_copies[0].get_node("Net").teleport()
	await until("she is there", func(): return _copies.all(is_in_place))


func is_in_place(pawn: Node3D) -> bool:
	return pawn.global_position.distance_to(PLACE) < 0.1 and pawn.global_rotation.length() < 0.01


func stand(count: int) -> void:
	for frame in count:
		await frames(1)
		same(_copies.map(is_in_place), [true, true, true])


func ride_ferries() -> void:
	for turn in 24:
		var ferry := spawn(scenes[0], MOORING)
		await stand(1 if turn % 2 else 20)
		_copies[0].reparent(ferry)
		await stand(4 if turn % 3 == 0 else 20)
		_copies[0].reparent(server)
		ferry.queue_free()
		await stand(20)
	await until("she is shown", func(): return _copies.all(func(it): return it.visible))


func test_a_predicted_pawn_stays_where_it_is_while_ferries_come_and_go():
	await start({movement = Movement.PREDICTED, inputs = ["stick"]})
	await ride_ferries()


func test_one_that_its_owner_moves_does_too():
	await start({movement = Movement.OWNER})
	await ride_ferries()
	var ferry := spawn(scenes[0], MOORING)
	_copies[0].reparent(ferry)
	var climb := func():
		_copies[1].position.y += 0.1
		return _copies[0].position.y > 3
	await until("she moves it on the ferry", climb)


func test_a_rider_is_hidden_from_a_player_who_does_not_see_its_ferry():
	await start({movement = Movement.OWNER})
	var ferry := spawn(scenes[0], MOORING)
	_copies[0].reparent(ferry)
	await until("Bob has her on it", func(): return _copies[2].get_parent() != _bob)
	for is_hidden in [true, false]:
		ferry.get_node("Net").set_hidden_from(_bob.roster.get_local_player(), is_hidden)
		await until("he follows", func(): return _copies[2].visible != is_hidden)
		await stand(5)
