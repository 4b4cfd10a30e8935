extends "res://tests/rig.gd"


func test_every_type_reaches_a_late_joiner_and_then_its_changes():
	var values := {
		flag = true,
		count = -(1 << 62),
		share = 0.25,
		text = "é\n字",
		key = &"key",
		cell = Vector2i(-3, 1 << 30),
		tint = Color(0.5, 0.25, 1.0, 0.125),
		blob = PackedByteArray([0, 255]),
		numbers = [1, 2] as Array[int],
		table = {a = [Vector2.ONE]},
		area = Rect2(1, 2, 3, 4),
		anything = 1.5,
		position = Vector3(1000.5, -2.0, 0.125),
	}
	var scene := add_scene("thing", scripted("thing"), values.keys().map(str))
	serve()
	var thing := spawn(scene, values)
	var copy := await only(await join("Ann"), scene)
	for key in values:
		same(copy.get(key), values[key])
	same(copy.at_ready.count, values.count)

	thing.numbers.append(3)
	thing.table.a.append(null)
	thing.blob[0] = 7
	thing.anything = "text"
	await until("they have changed in place", func(): return copy.numbers.size() == 3)
	for key in values:
		same(copy.get(key), thing.get(key))


func test_precision_range_and_angles():
	var root := scripted("thing")
	root.add_child(configured(Node3D.new(), {name = "Head"}))
	var share := {property = "share", precision = 0.5}
	var count := {property = "count", maximum = 100}
	var scene := add_scene("thing", root, [share, count, "Head:rotation:x", "rotation"])
	serve()
	expect_error("count of Thing")
	var thing := spawn(scene, {share = 1.4, count = 500, rotation = Vector3(0.3, 2.0, -1.0)})
	thing.get_node("Head").rotation.x = -0.5
	var copy := await only(await join("Ann"), scene)
	same([copy.share, copy.count], [1.5, 100])
	check(absf(copy.get_node("Head").rotation.x + 0.5) < 0.001, "a pitch stays negative")
	check(copy.quaternion.angle_to(thing.quaternion) < 0.003, "it is turned alike")


func test_a_reference_is_the_other_machines_node():
	var scene := add_scene("thing", scripted("thing"), ["friend", "count"])
	serve()
	var first := spawn(scene, {count = 1})
	var second: Node = configured(scene.instantiate(), {count = 2, friend = first})
	first.friend = second
	await frames(3)
	server.add_child(second)
	var ann := await join("Ann")
	await until("both are there", func(): return actors(ann, scene).size() == 2)
	var copies := actors(ann, scene)
	await until("they refer to each other", func(): return copies[0].friend == copies[1])
	same(copies[1].friend, copies[0])

	second.free()
	var left := await only(ann, scene)
	await until("the reference has lapsed", func(): return typeof(left.friend) == TYPE_NIL)


func test_conditions():
	var scene := add_scene(
		"thing",
		scripted("thing"),
		[
			{property = "count", condition = Condition.OWNER_ONLY},
			{property = "health", condition = Condition.OWNER_ONLY},
			{property = "flag", condition = Condition.ALL_BUT_OWNER},
			{property = "share", condition = Condition.AT_SPAWN_ONLY},
			{property = "text", condition = Condition.WHEN_REVEALED},
			"watched",
		]
	)
	serve()
	var ann := await join("Ann")
	var bob := await join("Bob")
	var thing := spawn(scene, {count = 1, flag = true, share = 1.0, text = "secret", health = 0})
	thing.get_node("Net").set_player(ann.roster.get_local_player())
	var anns := await only(ann, scene)
	var bobs := await only(bob, scene)
	same([anns.count, anns.flag, anns.at_ready.is_mine], [1, false, true])
	same([bobs.count, bobs.flag, bobs.at_ready.is_mine], [0, true, false])

	configured(thing, {share = 2.0, watched = 1})
	thing.get_node("Net").reveal("text", bob.roster.get_local_player(), true)
	await until("Bob has the secret", func(): return bobs.text == "secret" and anns.watched == 1)
	await frames(30)
	same([anns.text, anns.share], ["", 1.0])

	same([anns.health, bobs.health], [0, 100])
	thing.get_node("Net").set_player(bob.roster.get_local_player())
	await until("the new owner has it", func(): return bobs.health == 0)


func test_a_change_runs_the_setter_once_and_is_a_signal_on_both_ends():
	var scene := add_scene("thing", scripted("thing"), ["watched", "position"])
	serve()
	var thing := spawn(scene)
	var copy := await only(await join("Ann"), scene)
	var here := heard(thing.get_node("Net").changed)
	var there := heard(copy.get_node("Net").changed)
	thing.watched = 5
	await until("it has changed", func(): return copy.watched == 5)
	await frames(30)
	same([here, there, copy.sets], [[["watched", 5]], [["watched", 5]], 1])


func test_others_move_evenly_and_teleport_at_once():
	var scene := add_scene("flyer", scripted("flyer"), ["position"], {update_frequency = 10})
	serve()
	var flyer := spawn(scene, {speed = 6.0})
	var copy := await only(await join("Ann"), scene)
	await until("it is under way", func(): return copy.position.z > 12)
	var even := 0
	for frame in 120:
		var before: float = copy.position.z
		await frames(1)
		even += int(absf(copy.position.z - before - 0.1) < 0.05)
	check(even > 60, "it has moved evenly in most of 120 frames, and not just %d" % even)

	flyer.position.x = 100
	flyer.get_node("Net").teleport()
	await until("it has left", func(): return copy.position.x != 0)
	same(copy.position.x, 100.0)


func test_a_rigid_body_is_simulated_only_on_the_server():
	var scene := add_scene("crate", solid(RigidBody3D.new(), Vector3.ONE), ["position"])
	serve()
	var crate := spawn(scene, {gravity_scale = 0.0})
	var copy := await only(await join("Ann"), scene)
	await frames(20)
	same([crate.freeze, copy.freeze, copy.position], [false, true, Vector3.ZERO])


func test_a_node_that_spawns_in_motion_never_goes_back():
	var scene := add_scene("flyer", scripted("flyer"), ["position"])
	serve()
	var ann := await join("Ann")
	spawn(scene, {speed = 60.0})
	await only(ann, scene)
	await frames(60)
	for round in 3:
		actors(server, scene)[0].queue_free()
		spawn(scene, {speed = 60.0, position = Vector3(round + 1, 0, 0)})
		var is_new := func(it): return it.position.x == round + 1
		await until("it has come", func(): return actors(ann, scene).any(is_new))
		var copy: Node = actors(ann, scene).filter(is_new)[0]
		for frame in 20:
			var before: float = copy.position.z
			await frames(1)
			check(copy.position.z >= before, "it has not gone back")
