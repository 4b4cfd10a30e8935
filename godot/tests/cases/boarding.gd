extends "res://tests/rig.gd"
## Bodies that their owners move, on platforms that the server moves.

## Up to 6 a second, which is twice a walker's Max Speed.
const SWING := Vector3(3, 0, 0)
## Godot has a platform carry a body a frame late.
const SLACK := 0.25

var _ann: BunchwireSession
var _bob: BunchwireSession
var _platform: Node
## Ann's pawn.
var _own: Node
var _real: Node


func board(script: String, motion := {swing = SWING}, is_hosted := false) -> void:
	var walker := solid(scripted(script), Vector3.ONE, Vector3.UP)
	var limit := 3.0 if walker is Node3D else 300.0
	var scene := add_scene(script, walker, [], {movement = Movement.OWNER, max_speed = limit})
	if is_hosted:
		server = new_session()
		same(server.host("Host", 0), OK)
	else:
		serve()
	_platform = spawn(scenes[0])
	_bob = await join("Bob")
	_ann = await join("Ann")
	await only(_ann, scenes[0])
	_real = scene.instantiate()
	server.roster.possess(_ann.roster.get_local_player(), _real)
	_own = await pawn_of(_ann)
	await until("she stands", _own.is_on_floor)
	await frames(30)
	configured(_platform.get_node("Motor"), motion.merged({time = 0.0}))
	await frames(120)


func footing(session: BunchwireSession) -> Vector3:
	var place = actors(session, scenes[0])[0].to_local(actors(session, scenes[1])[0].position)
	return place if place is Vector3 else Vector3(place.x, -place.y, 0) / 100


func stand_at(place: Vector3) -> void:
	var drift := 0.0
	for frame in 120:
		await frames(1)
		for session in [server, _ann, _bob]:
			drift = maxf(drift, footing(session).distance_to(place))
	check(drift < SLACK, "it is off by %f" % drift)


func ride(script: String, motion := {swing = SWING}) -> void:
	await board(script, motion)
	await stand_at(Vector3.UP)
	same([_own.get_parent(), _real.get_parent()], [_ann, server])


func walk_along() -> void:
	_own.speed = 2.0
	await frames(60)
	_own.speed = 0.0
	await frames(60)
	await stand_at(Vector3(2, 1, 0))


func test_a_body_3d_is_on_its_platform_for_all_and_may_walk_on_it():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6))
	await ride("walker")
	await walk_along()


func test_a_body_2d_is_too():
	add_mover(AnimatableBody2D.new(), Vector3(6, 1, 6))
	await ride("walker_2d")
	await walk_along()


func test_a_body_3d_is_on_a_lift_that_turns():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6), ["position", "rotation"])
	await ride("walker", {swing = Vector3(0, 2, 0), spin = 1.0})
	for session in [server, _bob]:
		var heading: float = actors(session, scenes[1])[0].rotation.y
		check(absf(heading) < 0.01, "it has turned to %f" % heading)


## A correction would interrupt it.
func walk_to(goal: float) -> void:
	_own.speed = 2.0 * signf(goal - _own.position.x)
	for frame in absf(goal - _own.position.x) / 2.0 * 60:
		var x: float = _own.position.x
		await frames(1)
		check((_own.position.x - x) * _own.speed > 0, "she is set back from %f" % x)
	_own.speed = 0.0


func test_a_body_3d_steps_between_a_train_and_a_quay():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 40))
	await board("walker", {swing = Vector3(0, 0, 2.5)})
	for session in [server, _ann]:
		session.add_child(solid(StaticBody3D.new(), Vector3(6, 1, 40), Vector3(6, 0, 0)))
	# A box would catch on the seam.
	_own.get_child(0).shape = SphereShape3D.new()
	for goal in [4.0, 2.0, 4.5, 1.5, 4.0]:
		await walk_to(goal)
	await frames(120)
	for pawn in [_real, actors(_bob, scenes[1])[0]]:
		check(pawn.position.distance_to(_own.position) < 0.02, "it is at %s" % pawn.position)


func test_a_host_sees_a_body_3d_glide_between_them():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 40))
	await board("walker", {swing = Vector3(0, 0, 2.5)}, true)
	for session in [server, _ann]:
		session.add_child(solid(StaticBody3D.new(), Vector3(6, 1, 40), Vector3(6, 0, 0)))
	_own.get_child(0).shape = SphereShape3D.new()
	var drawn: Array[Vector3] = []
	# Deferred after the session's own end of the frame.
	var draw := func(): (func(): drawn.append(_real.position)).call_deferred()
	get_tree().physics_frame.connect(draw)
	for goal in [4.0, 2.0, 4.5, 1.5, 4.0]:
		await walk_to(goal)
	await frames(120)
	get_tree().physics_frame.disconnect(draw)
	var strides := range(1, drawn.size()).map(func(it): return absf(drawn[it].z - drawn[it - 1].z))
	check(strides.max() < 3 * 5.0 / 60, "it has leapt by %f" % strides.max())
	check(drawn[-1].distance_to(_own.position) < 0.02, "it is drawn at %s" % drawn[-1])


func test_a_rigid_body_3d_has_one_place_on_its_platform_for_all():
	add_mover(AnimatableBody3D.new(), Vector3(12, 1, 6))
	await board("crate", {swing = Vector3(1.5, 0, 0)})
	for frame in 120:
		await frames(1)
		for session in [server, _bob]:
			var gap := footing(session).distance_to(footing(_ann))
			check(gap < SLACK, "it is off by %f" % gap)


func test_the_check_of_a_write_on_a_platform_has_the_position_of_the_node():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6))
	await board("walker")
	await until("it is far out", func(): return _platform.position.x > 2.95)
	_platform.get_node("Motor").free()
	_real.fence = 4.0
	_own.speed = 2.0
	await frames(90)
	_own.speed = 0.0
	await frames(60)
	for pawn in [_real, _own]:
		check(absf(pawn.position.x - 4.0) < 0.02, "it is at %s" % pawn.position)


func test_a_body_that_the_server_teleports_is_off_its_platform():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6))
	await board("walker")
	for session in [server, _ann]:
		session.add_child(solid(StaticBody3D.new(), Vector3.ONE, Vector3(50, 0, 0)))
	_real.position = Vector3(50, 1, 0)
	_real.get_node("Net").teleport()
	await frames(90)
	for session in [server, _ann, _bob]:
		var x: float = actors(session, scenes[1])[0].position.x
		check(absf(x - 50) < SLACK, "it is at %f" % x)


func test_the_server_takes_over_on_the_platform_and_hands_back_there():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6))
	await board("walker")
	server.roster.possess(_ann.roster.get_local_player(), null)
	await frames(90)
	await stand_at(footing(server))
	server.roster.possess(_ann.roster.get_local_player(), _real)
	await frames(120)
	check(footing(server).distance_to(Vector3.UP) < 1, "it is at %s" % footing(server))
	await stand_at(footing(server))


func test_a_body_stays_where_it_is_when_its_platform_goes():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6))
	await board("walker")
	await until("it is far out", func(): return _platform.position.x > 2.95)
	_platform.free()
	await frames(120)
	for session in [server, _ann, _bob]:
		var pawn := actors(session, scenes[1])[0]
		check(pawn.visible and absf(pawn.position.x - 3.0) < SLACK, "it is at %s" % pawn.position)


func test_an_owner_cannot_ride_a_platform_that_is_far_away():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6))
	await board("walker")
	for session in [server, _ann]:
		session.add_child(solid(StaticBody3D.new(), Vector3(20, 1, 20), Vector3(0, -0.01, 30)))
	# Ann's game is changed, so that her platform has a part where she will stand.
	var part := configured(CollisionShape3D.new(), {shape = BoxShape3D.new()})
	part.shape.size = Vector3(20, 1, 20)
	part.position.z = 30
	actors(_ann, scenes[0])[0].add_child(part)
	_real.position = Vector3(0, 1, 30)
	_real.get_node("Net").teleport()
	for frame in 180:
		await frames(1)
		check(absf(_real.position.x) < 1, "it is carried to %f" % _real.position.x)
