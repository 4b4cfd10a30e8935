extends "res://tests/rig.gd"


func refused(text: String) -> void:
	expect_error(text)
	var session := new_session()
	same([session.serve(0), session.is_running()], [FAILED, false])
	scenes = []
	maps = []


func test_a_scene_that_is_set_up_wrongly_is_named():
	add_scene("thing", scripted("thing"), ["helth"])
	refused("res://thing.tscn: property 0 (helth): Thing has no property or child called helth")
	add_scene("thing", scripted("thing"), ["position:w"])
	refused("this Vector3 has no w")
	add_scene("thing", scripted("thing"), ["transform"])
	refused("list position, rotation")
	add_scene("thing", scripted("thing"), ["skin"])
	refused("a Material cannot be sent")
	add_scene("thing", scripted("thing"), ["count", "count"])
	refused("Thing.count: two properties have this name")
	add_scene("thing", scripted("thing"), [{property = "count", minimum = 5}])
	refused("its minimum above its maximum")
	add_scene("thing", scripted("thing"), [{property = "anything", owner_writes = true}])
	refused("anything needs a type")
	add_scene("thing", scripted("thing"), [], {movement = Movement.PREDICTED})
	refused("needs a method _step(delta)")
	add_scene("thing", scripted("thing"), [], {inputs = ["flag"]})
	refused("set its movement to Predicted")
	add_scene("thing", scripted("thing"), [], {seen_by = 1})
	refused("a cull distance needs a position")
	scenes = [packed("bare", Node.new())]
	refused("res://bare.tscn needs a BunchwireActor")
	scenes = [null]
	refused("entry 0 of scenes is empty")
	var outer := Node.new()
	outer.add_child(with_marker(Node.new(), []))
	add_scene("outer", outer, [])
	refused("res://outer.tscn has several BunchwireActor nodes")
	add_scene("one", Node.new(), [], {network_name = "Same"})
	add_scene("two", Node.new(), [], {network_name = "Same"})
	refused("res://one.tscn and res://two.tscn are both Same")


func test_physics_on_a_separate_thread_is_refused():
	for key in ["physics/2d/run_on_separate_thread", "physics/3d/run_on_separate_thread"]:
		ProjectSettings.set_setting(key, true)
		refused("turn off the project setting " + key)
		ProjectSettings.set_setting(key, false)


func test_a_session_that_is_used_wrongly_says_so():
	var session := new_session({settings = PackedStringArray(["PktLos=5"])})
	expect_error("the session is not running")
	session.roster.kick(2)
	expect_error("PktLos")
	session.serve(0)
	session = new_session({schema_file = "res://none.json"})
	expect_error("res://none.json: there is no such file")
	session.join("127.0.0.1:9", "Ann")
	session = new_session()
	expect_error("none.replay")
	session.play_replay("user://none.replay")
	session.add_child(configured(with_marker(Node.new(), []), {name = "Early"}))
	expect_error("Early is under the session before that starts")
	session.serve(0)

	serve()
	expect_error("there is no player 77")
	server.roster.possess(77, null)
	expect_error("add res://cave.tscn to the session's maps")
	server.travel(packed("cave", Node.new()))
	expect_error("Stray: add res://stray.tscn to the session's scenes")
	spawn(packed("stray", with_marker(Node.new(), [])))
	var ann := await join("Ann")
	expect_error("only the server can do that")
	ann.roster.kick(ann.roster.get_local_player())
	expect_error("no replay is playing")
	ann.playback.seek(1)


func test_a_wrong_value_or_a_freed_node_is_named_once_and_the_rest_goes_on():
	var root := scripted("thing")
	root.add_child(configured(Node3D.new(), {name = "Head"}))
	var scene := add_scene("thing", root, ["anything", "Head:rotation", "count", "position"])
	serve()
	var thing := spawn(scene, {name = "Box"})
	var ann := await join("Ann")
	var copy := await only(ann, scene)
	expect_error("Box, property anything: anything: it holds a value of the type Object")
	thing.anything = self
	expect_error("Box, property Head:rotation: its node has been freed")
	thing.get_node("Head").free()
	thing.count = 1
	await until("the rest has come", func(): return copy.count == 1)

	expect_error("a Thing was freed on a client")
	copy.free()
	configured(thing, {count = 2, position = Vector3.ONE})
	thing.tell.rpc("to nobody")
	await frames(40)
	thing.free()
	spawn(scene, {count = 3})
	same((await only(ann, scene)).count, 3)


func test_a_step_may_not_use_the_session_and_survives_being_freed():
	var settings := {movement = Movement.PREDICTED, inputs = ["stick"]}
	var scene := add_scene("runner", scripted("runner"), [], settings)
	serve()
	var bot := spawn(scene, {stick = 3.0, name = "Bot"})
	expect_error("Bot, property stick: 3.0 is beyond -1 to 1")
	await frames(5)
	expect_error("not within _step")
	bot.on_step = func():
		if not bot.is_queued_for_deletion():
			server.leave()
			bot.queue_free()
	await until_none(server, scene)
	await frames(5)
	check(server.is_running(), "it has not left")


func test_a_step_that_changes_an_unlisted_variable_is_warned_of():
	var settings := {movement = Movement.PREDICTED, inputs = ["stick"]}
	var scene := add_scene("runner", scripted("runner"), [], settings)
	serve()
	give_pawns(scene)
	var pawn := await pawn_of(await join("Ann"))
	expect_error("Runner's _step has changed jumps")
	pawn.on_step = func(): pawn.jumps += 1
	await frames(10)


func test_a_session_may_be_left_or_freed_from_any_of_its_signals():
	var scene := add_scene("thing", scripted("thing"), ["position"])
	add_map("arena", {Lamp = with_marker(scripted("thing"), ["count"])})
	serve()
	give_pawns(scene)
	var clients := []
	for signal_name in ["map_loaded", "child_entered_tree", "player_joined", "joined"]:
		for method in ["leave", "queue_free"]:
			var client := start_joining(signal_name + method)
			var ending := Callable(client, method)
			client.connect(signal_name, func(_a = null, _b = null): ending.call())
			clients.append(client)
	var is_out := func(it): return not is_instance_valid(it) or not it.is_running()
	await until("all are out", func(): return clients.all(is_out))
	await frames(5)
	for client in clients.filter(func(it): return is_instance_valid(it)):
		same(client.get_child_count(), 0)

	server.pawn_needed.connect(func(_player): server.leave())
	start_joining("Last")
	await until("the server is out", func(): return is_out.call(server))
