extends "res://tests/rig.gd"
## Pawns that stand on bodies which the server moves.

const SWING := Vector3(3, 2, 0)


## Gives Ann's session once she stands on the platform, which is the first of the scenes.
func board(script: String, motion: Dictionary, serving := {}) -> BunchwireSession:
	var settings := {movement = Movement.PREDICTED, inputs = ["stick", "jump"]}
	var runner := solid(scripted(script), Vector3.ONE, Vector3.UP)
	var scene := add_scene(script, runner, ["jumps", "wall_jumps"], settings)
	serve(serving)
	var platform := spawn(scenes[0])
	give_pawns(scene)
	var ann := await join("Ann")
	await pawn_of(ann)
	await frames(30)
	configured(platform.get_node("Motor"), motion.merged({time = 0.0}))
	await frames(120)
	return ann


func footing(session: BunchwireSession) -> Variant:
	var pawn := actors(session, scenes[1])[0]
	var place = actors(session, scenes[0])[0].to_local(pawn.global_position)
	return place if pawn is Node3D else Vector3(place.x, -place.y, 0) / 100


func ride(script: String, motion: Dictionary) -> void:
	var ann := await board(script, motion)
	var pawn := ann.roster.get_pawn()
	var first: Vector3 = footing(ann)
	var corrections: float = ann.get_traffic().corrections
	var drift := 0.0
	for frame in 120:
		await frames(1)
		drift = maxf(
			drift, maxf(first.distance_to(footing(ann)), first.distance_to(footing(server)))
		)
	check(drift < 0.01, "it has slid by %f" % drift)
	same([ann.get_traffic().corrections, pawn.get_parent()], [corrections, ann])

	pawn.controls = {jump = true}
	await frames(1)
	pawn.controls = {jump = false}
	await frames(90)
	same(pawn.jumps, 1)
	check(first.distance_to(footing(ann)) < 0.01, "it has landed where it was")

	pawn.controls = {stick = 1.0}
	await until("it has fallen off", func(): return footing(server).y < -10)
	pawn.controls = {stick = 0.0}
	await frames(90)
	var real := actors(server, scenes[1])[0]
	var x: float = real.position.x
	await frames(20)
	same(real.position.x, x)
	check(absf(pawn.position.x - x) < 0.01, "%f is as on the server: %f" % [pawn.position.x, x])


func test_a_pawn_3d_stands_still_on_a_platform_and_can_leave_it():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6))
	await ride("runner", {swing = SWING})


func test_a_pawn_2d_does_too():
	add_mover(AnimatableBody2D.new(), Vector3(6, 1, 6))
	await ride("runner_2d", {swing = SWING})


func test_a_pawn_3d_does_on_one_that_turns():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6), ["position", "rotation"])
	await ride("runner", {swing = SWING, spin = 1.0})


func test_a_pawn_keeps_its_heading_and_its_place_when_its_platform_goes():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6), ["position", "rotation"])
	var ann := await board("runner", {swing = SWING, spin = 1.0})
	var bob := await join("Bob")
	var real := server.roster.get_pawn(ann.roster.get_local_player())
	var platform := actors(server, scenes[0])[0]
	await until("it is far out", func(): return platform.position.x > 2.9)
	var copies := [ann.roster.get_pawn()]
	copies += actors(bob, scenes[1]).filter(func(it): return it != bob.roster.get_pawn())
	var x: float = real.position.x
	platform.free()
	for frame in 90:
		await frames(1)
		for pawn in copies + [real]:
			check(pawn.visible, "it is shown")
			check(absf(pawn.rotation.y) < 0.01, "it has turned to %f" % pawn.rotation.y)
	for pawn in copies + [real]:
		check(absf(pawn.position.x - x) < 0.1, "%f is at %f" % [pawn.position.x, x])


func test_a_pawn_on_a_platform_is_rewound_with_it():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6))
	var ann := await board("runner", {swing = SWING})
	var real := actors(server, scenes[1])[0]
	await until("it is fast", func(): return absf(real.position.x) < 0.2)
	var present: Vector3 = real.position
	var seen: Vector3 = ann.roster.get_pawn().position
	for shooter in [null, real]:
		var view := ann.rewinder.get_view()
		var past: Vector3 = server.rewinder.rewind(view, shooter, func(): return real.position)
		check(past.distance_to(seen) < 0.05, "%s is as seen: %s" % [past, seen])
		check(real.position.distance_to(present) < 0.001, "it is back")


func test_a_pawn_is_on_its_platform_after_a_restore():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6))
	var ann := await board("runner", {swing = SWING}, {checkpoint_file = "user://match"})
	var port := server.get_port()
	var first: Vector3 = footing(server)
	var joins := heard(ann.joined)
	server.closed.connect(func(_reason, _detail): server.serve(port))
	server.checkpoint.hand_over()
	await until("she is back", func(): return joins and actors(ann, scenes[0]))
	await frames(30)
	for session in [server, ann]:
		check(first.distance_to(footing(session)) < 0.01, "%s is %s" % [footing(session), first])


func test_a_pawn_that_steps_off_a_train_keeps_its_speed():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6))
	await board("runner", {swing = Vector3(0, 0, 3)})
	var real := actors(server, scenes[1])[0]
	var train := actors(server, scenes[0])[0]
	await until("it is fast", func(): return absf(train.position.z) < 0.2)
	real.position.y += 1
	await frames(2)
	real.position.x += 10
	await frames(3)
	check(absf(real.velocity.z) > 5, "%f is about 6" % real.velocity.z)


func test_a_pawn_that_is_teleported_from_a_train_keeps_nothing_of_it():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6))
	await board("runner", {swing = Vector3(0, 0, 3)})
	var real := actors(server, scenes[1])[0]
	await until("it is fast", func(): return absf(real.position.z) < 0.2)
	await get_tree().process_frame
	real.position = Vector3(50, 0, 50)
	real.get_node("Net").teleport()
	await frames(10)
	same([real.position.x, real.position.z], [50.0, 50.0])


func test_a_conveyor_moves_a_pawn_and_does_not_carry_it():
	var belt := configured(StaticBody3D.new(), {constant_linear_velocity = Vector3.BACK})
	add_mover(belt, Vector3(20, 1, 20))
	await board("runner", {})
	check(footing(server).z > 2, "it has got to %s" % footing(server))


func test_a_pawn_that_dies_on_a_platform_ends_there_and_is_replaced():
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6))
	var ann := await board("runner", {swing = SWING})
	var pawn := ann.roster.get_pawn()
	var first: Vector3 = footing(ann)
	var ends := []
	var note := func(reason):
		ends.append([reason, pawn.jumps, first.distance_to(footing(ann)) < 0.2])
	pawn.get_node("Net").despawned.connect(note)
	var needs := heard(server.pawn_needed)
	configured(actors(server, scenes[1])[0], {jumps = 9}).queue_free()
	await until("she has another", func(): return ends and ann.roster.get_pawn())
	same([ends, needs.size()], [[["destroyed", 9, true]], 1])


func sail(script: String, listed_properties: Array, settings: Dictionary) -> void:
	add_mover(AnimatableBody3D.new(), Vector3(6, 1, 6))
	var sailor := solid(scripted(script), Vector3.ONE, Vector3.UP)
	var layers: int = sailor.platform_floor_layers
	var scene := add_scene(script, sailor, listed_properties, settings)
	serve()
	var ship := spawn(scenes[0])
	give_pawns(scene)
	var ann := await join("Ann")
	var pawn := await pawn_of(ann)
	var real := actors(server, scene)[0]
	real.reparent(ship)
	await until("she is on it", func(): return pawn.get_parent() != ann and pawn.is_on_floor())
	same([real.platform_floor_layers, pawn.platform_floor_layers], [layers, layers])
	configured(ship.get_node("Motor"), {swing = Vector3(3, 0, 0), time = 0.0})
	await frames(60)
	var drift := 0.0
	for frame in 120:
		await frames(1)
		for session in [ann, server]:
			drift = maxf(drift, footing(session).distance_to(Vector3.UP))
	check(drift < 0.01, "it has slid by %f" % drift)

	real.reparent(server)
	var is_as_before := func(it): return it.platform_floor_layers == layers
	await until("platforms move her again", func(): return [real, pawn].all(is_as_before))


func test_a_body_3d_that_its_owner_moves_stands_still_on_a_ship_that_it_is_put_under():
	await sail("walker", [], {movement = Movement.OWNER})


func test_a_predicted_body_3d_does_too():
	var settings := {movement = Movement.PREDICTED, inputs = ["stick", "jump"]}
	await sail("runner", ["jumps", "wall_jumps"], settings)
