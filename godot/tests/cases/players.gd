extends "res://tests/rig.gd"


func test_a_player_has_one_id_everywhere_and_comes_back_to_its_pawn():
	var scene := add_scene("pawn", scripted("thing"), ["count"])
	serve()
	give_pawns(scene)
	var bob := await join("Bob")
	await pawn_of(bob)
	var told := [server, bob].map(
		func(it): return [heard(it.player_joined), heard(it.player_left), heard(it.player_removed)]
	)
	var ann := await join("Ann")
	var player := ann.roster.get_local_player()
	await until("Bob knows her", func(): return bob.roster.is_player_connected(player))
	same(
		[bob.roster.get_player_name(player), bob.roster.get_players()],
		["Ann", server.roster.get_players()]
	)
	same([ann.multiplayer.is_server(), server.multiplayer.is_server()], [false, true])
	same(ann.multiplayer.get_unique_id(), player)
	await pawn_of(ann)
	server.roster.get_pawn(player).count = 7

	ann.leave()
	await until("she is away", func(): return not bob.roster.is_player_connected(player))
	same(actors(ann, scene).size(), 0)
	var joins := heard(ann.joined)
	ann.join("127.0.0.1:%d" % server.get_port(), "Ann")
	await until("she is back", func(): return joins and bob.roster.is_player_connected(player))
	same([joins, ann.roster.get_local_player(), ann.roster.get_pawn().count], [[[true]], player, 7])

	var closes := heard(ann.closed)
	server.roster.kick(player, "no running")
	await until("she is out", func(): return closes and player not in bob.roster.get_players())
	same([closes, ann.is_running()], [[["kicked", "no running"]], false])
	await only(server, scene)
	await only(bob, scene)
	var both_joins := [[player, false], [player, true]]
	same(told[0], [both_joins, [[player, "disconnect"], [player, "kicked"]], [[player]]])
	same([told[1][0], told[1][1][0], told[1][2]], [both_joins, [player, ""], [[player]]])


func test_a_pawn_is_told_when_it_is_possessed():
	var scene := add_scene("pawn", scripted("thing"), [])
	serve()
	var pawn := spawn(scene)
	var ann := await join("Ann")
	var marker := (await only(ann, scene)).get_node("Net")
	var taken := heard(marker.possessed)
	var left := heard(marker.unpossessed)
	server.roster.possess(ann.roster.get_local_player(), pawn)
	await until("she has it", func(): return taken.size() == 1)
	server.roster.possess(ann.roster.get_local_player(), null)
	await until("she has lost it", func(): return left.size() == 1)


func test_only_a_check_that_returns_true_admits():
	serve()
	server.login_check = func(player_name: String, options: Dictionary):
		if player_name == "Null":
			return null
		return true if options.get("Password") == "fish" else "wrong password"
	var ann := heard(start_joining("Ann", "?Password=fish").joined)
	var bob := heard(start_joining("Bob", "?Password=fowl").closed)
	var other := heard(start_joining("Null", "?Password=fish").closed)
	await until("all are answered", func(): return ann and bob and other)
	same([bob, other[0][0]], [[["refused", "wrong password"]], "refused"])


func test_joining_where_no_server_is_ends():
	var port := serve().get_port()
	server.leave()
	await frames(10)
	var ann := new_session()
	var closes := heard(ann.closed)
	ann.join("127.0.0.1:%d" % port, "Ann")
	await until("it has ended", func(): return closes.size() > 0)
	same(closes[0][0], "unreachable")


func test_another_build_is_refused():
	add_scene("thing", scripted("thing"), ["count"])
	serve()
	scenes = []
	add_scene("thing", scripted("thing"), ["count", "flag"])
	var closes := heard(start_joining("Ann").closed)
	await until("it has ended", func(): return closes.size() > 0)
	same(closes[0][0], "refused")


func test_a_server_that_leaves_closes_its_clients_and_can_start_again():
	add_map("arena", {Lamp = with_marker(scripted("thing"), ["count"])})
	var port := serve().get_port()
	var ann := await join("Ann")
	var closes := heard(ann.closed)
	server.leave()
	await until("it has ended", func(): return closes.size() > 0)
	same([closes[0][0], ann.get_map() == null], ["shutdown", true])
	check(not multiplayer.is_class("BunchwireMultiplayer"), "Godot's own API is back")
	same(server.serve(port), OK)
	same((await join("Ann")).get_map().name, &"Arena")


func test_a_handover_keeps_actors_parents_secrets_and_saved_values():
	var secret := {property = "text", condition = Condition.WHEN_REVEALED}
	var scene := add_scene("pawn", scripted("thing"), ["position", "friend", secret])
	var lamp := packed("lamp", with_marker(scripted("thing"), ["count", "position"]))
	add_map("arena", {})
	var cave := add_map("cave", {Lamp = lamp.instantiate(), Broken = lamp.instantiate()})
	var settings := {checkpoint_file = "user://match.checkpoint"}
	var port := serve(settings).get_port()
	same(server.checkpoint.is_restored(), false)
	server.travel(cave)
	give_pawns(scene)
	var ann := await join("Ann")
	await pawn_of(ann)
	var player := ann.roster.get_local_player()
	var carrier: Node = configured(
		server.get_map().get_node("Lamp"), {count = 3, position = Vector3.UP}
	)
	server.roster.get_pawn(player).reparent(carrier)
	configured(
		server.roster.get_pawn(player), {position = Vector3.ONE, text = "secret", friend = carrier}
	)
	server.get_map().get_node("Broken").queue_free()
	server.checkpoint.save("round", {number = 4})
	await frames(5)

	var closes := heard(server.closed)
	var joins := heard(ann.joined)
	server.closed.connect(func(_reason, _detail): server.serve(port))
	same(server.checkpoint.hand_over(), OK)
	await until("it has handed over", func(): return closes.size() > 0)
	same(
		[closes[0][0], server.checkpoint.is_restored(), server.checkpoint.get_saved("round")],
		["handover", true, {number = 4}]
	)
	var pawn := server.roster.get_pawn(player)
	carrier = await only(server, lamp)
	same([pawn.get_parent(), pawn.position, pawn.text], [carrier, Vector3.ONE, "secret"])
	same([pawn.friend, carrier.count], [carrier, 3])

	await until("Ann is back", func(): return joins.size() > 0)
	same(joins, [[true]])
	var copy := await only(ann, lamp)
	await until(
		"she rides", func(): return copy.count == 3 and ann.roster.get_pawn().get_parent() == copy
	)
	await until(
		"she is in place", func(): return ann.roster.get_pawn().global_position == Vector3(1, 2, 1)
	)
	same(ann.roster.get_pawn().text, "")
	server.travel(cave)
	same(server.checkpoint.is_restored(), false)


func test_traffic_is_among_the_monitors():
	var monitor := &"Bunchwire/Bytes Out Per Second"
	serve()
	await join("Ann")
	await until("it shows traffic", func(): return Performance.get_custom_monitor(monitor) >= 10)
	await until("it shows the lag", func(): return server.get_traffic().round_trip_ms > 100)
	server.leave()
	same(Performance.has_custom_monitor(monitor), false)


func test_a_sessions_script_may_have_its_own_tree_hooks():
	server = configured(scripted("own_hooks"), {listen_address = "127.0.0.1"})
	add_child(server)
	server.serve(0)
	var closes := heard((await join("Ann")).closed)
	await frames(60)
	server.queue_free()
	await until("it has said goodbye", func(): return closes.size() > 0)


func test_a_clients_nodes_do_not_run_as_a_servers_once_it_has_left():
	var scene := add_scene("flyer", scripted("flyer"), ["position"])
	serve()
	spawn(scene)
	var ann := await join("Ann")
	var copy := await only(ann, scene)
	copy.speed = 60.0
	var places := []
	copy.tree_exiting.connect(func(): places.append(copy.position))
	ann.leave()
	await frames(2)
	same(places, [Vector3.ZERO])
