extends "res://tests/rig.gd"


func test_calls_go_to_the_server_to_all_and_to_the_owner():
	var scene := add_scene("thing", scripted("thing"), [])
	serve()
	var ann := await join("Ann")
	var bob := await join("Bob")
	var thing := spawn(scene)
	thing.get_node("Net").set_player(ann.roster.get_local_player())
	thing.tell.rpc("first")
	var anns := await only(ann, scene)
	var bobs := await only(bob, scene)

	for number in 20:
		anns.ask.rpc(number, anns, [number] as Array[int])
	anns.ask.rpc_id(1, 20)
	await until("all have run", func(): return thing.calls.size() == 21)
	for number in 20:
		same(thing.calls[number], ["ask", number, thing, [number], ann.roster.get_local_player()])
	same(thing.calls[20].slice(1, 4), [20, null, []])

	thing.calls.clear()
	thing.tell.rpc_id(ann.roster.get_local_player(), "secret", {a = 1})
	thing.tell_everyone.rpc(Vector3.ONE)
	await until("both have heard", func(): return anns.calls.size() == 3 and bobs.calls.size() == 2)
	var last := ["tell_everyone", Vector3.ONE]
	same(anns.calls, [["tell", "first", null], ["tell", "secret", {a = 1}], last])
	same([bobs.calls, thing.calls], [[["tell", "first", null], last], [last]])


func test_a_node_that_lives_for_one_call_arrives_with_its_values():
	var scene := add_scene("thing", scripted("thing"), ["count"])
	serve()
	var ann := await join("Ann")
	var logs := []
	var note := func(node): logs.append([node.count, node.calls])
	ann.child_entered_tree.connect(note)
	for count in 10:
		var thing := spawn(scene, {count = count})
		thing.tell.rpc("bang")
		thing.free()
	await until("all have been", func(): return logs.size() == 10 and actors(ann, scene).is_empty())
	logs.sort_custom(func(a, b): return a[0] < b[0])
	same(logs, range(10).map(func(count): return [count, [["tell", "bang", null]]]))


func test_a_listen_servers_player_calls_and_hears_as_any_other():
	var scene := add_scene("thing", scripted("thing"), [])
	server = new_session()
	give_pawns(scene)
	same(server.host("Host", 0), OK)
	var pawn := await pawn_of(server)
	pawn.ask.rpc(1)
	same(pawn.calls.pop_back(), ["ask", 1, null, [], server.roster.get_local_player()])
	pawn.tell_everyone.rpc(Vector3.ONE)
	pawn.tell.rpc("all")
	pawn.tell.rpc_id(server.roster.get_local_player(), "one")
	await frames(20)
	same(pawn.calls.map(func(it): return it[1]), [Vector3.ONE, "all", "one"])
	check(pawn.at_ready.is_mine, "the pawn is the host's from the start")


func test_calls_that_cannot_go_say_why():
	var scene := add_scene("thing", scripted("thing"), [])
	serve()
	var thing := spawn(scene, {name = "Box"})
	var ann := await join("Ann")
	var copy := await only(ann, scene)
	expect_error("Thing.ask: only its owner calls")
	same(copy.rpc("ask", 1), FAILED)
	expect_error("Thing.ask: list needs typed items")
	copy.ask.rpc(1, null, [1])
	expect_error("Thing.tell: only the server calls it")
	copy.tell.rpc("no")
	expect_error("Box.tell: rpc_id reaches only the actor's owner")
	thing.tell.rpc_id(ann.roster.get_local_player(), "no")
	expect_error("Box.tell: it is given 0 arguments, and takes 1")
	thing.tell.rpc()
	expect_error("tell.words: expected text")
	thing.tell.rpc(5)
	expect_error("tell.extra[0]: it holds a value of the type Object")
	thing.tell.rpc("no", [thing])
	var endless := []
	endless.append(endless)
	expect_error("holds itself")
	thing.tell.rpc("no", endless)
	endless.clear()
	expect_error("Box._ready: it lacks @rpc")
	thing.rpc("_ready")
	await frames(30)
	same([thing.calls, copy.calls], [[], []])


func test_calls_before_a_travel_arrive():
	var scene := add_scene("thing", scripted("thing"), [])
	add_map("arena", {Rules = with_marker(scripted("thing"), [])})
	var cave := add_map("cave", {})
	serve()
	give_pawns(scene)
	var ann := await join("Ann")
	var logs := [(await pawn_of(ann)).calls, ann.get_map().get_node("Rules").calls]
	server.roster.get_pawn(ann.roster.get_local_player()).tell.rpc("over")
	server.get_map().get_node("Rules").tell.rpc("over")
	server.travel(cave)
	await only(ann, cave)
	await frames(60)
	same(logs, [[["tell", "over", null]], [["tell", "over", null]]])
