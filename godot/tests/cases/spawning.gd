extends "res://tests/rig.gd"


func test_a_scene_appears_under_the_same_parent_and_goes_when_freed():
	var scene := add_scene("thing", scripted("thing"), ["position"])
	add_map("arena", {Hill = configured(Node3D.new(), {position = Vector3(0, 50, 0)})})
	serve()
	var ann := await join("Ann")
	var thing := spawn(scene, {position = Vector3.ONE}, server.get_map().get_node("Hill"))
	var copy := await only(ann, scene)
	same([copy.get_parent(), copy.position], [ann.get_map().get_node("Hill"), Vector3.ONE])

	var servers_own: Node = configured(Node3D.new(), {position = Vector3(0, 0, 7)})
	server.get_map().add_child(servers_own)
	thing.reparent(servers_own, false)
	await until("it is in its place", func(): return copy.global_position == Vector3(1, 1, 8))
	same(copy.get_parent(), ann)

	var ends := heard(copy.get_node("Net").despawned)
	thing.queue_free()
	await until_none(ann, scene)
	same(ends, [["destroyed"]])


func test_a_rider_follows_its_carrier_and_can_leave_it():
	var body := scripted("flyer")
	body.add_child(configured(Node3D.new(), {name = "Seat", position = Vector3.UP}))
	var car_scene := add_scene("car", body, ["position", "rotation"])
	var scene := add_scene("thing", scripted("thing"), ["position"])
	serve()
	var ann := await join("Ann")
	var car := spawn(car_scene, {position = Vector3(500, 0, 0), rotation = Vector3(0, 1, 0)})
	var thing := spawn(scene, {position = Vector3(501, 0, 0)})
	var copy := await only(ann, scene)
	var car_copy := await only(ann, car_scene)

	thing.reparent(car.get_node("Seat"))
	await until("it has boarded", func(): return copy.get_parent() == car_copy.get_node("Seat"))
	for frame in 30:
		check(copy.global_position.distance_to(Vector3(501, 0, 0)) < 0.01, "it has not moved")
		await frames(1)
	car.position.z = 10
	await until(
		"it rides", func(): return copy.global_position.distance_to(Vector3(501, 0, 10)) < 0.01
	)

	thing.reparent(server)
	car.queue_free()
	await until_none(ann, car_scene)
	same(copy.get_parent(), ann)
	await until("it stays", func(): return copy.position.distance_to(Vector3(501, 0, 10)) < 0.01)


func test_a_rider_is_hidden_while_a_client_lacks_its_carrier():
	var car_scene := add_scene("car", scripted("flyer"), ["position"])
	var scene := add_scene("thing", scripted("thing"), ["position"])
	serve()
	var ann := await join("Ann")
	var car := spawn(car_scene, {position = Vector3(500, 0, 0)})
	car.get_node("Net").set_hidden_from(ann.roster.get_local_player(), true)
	spawn(scene, {position = Vector3.UP}, car)
	var copy := await only(ann, scene)
	same(copy.visible, false)
	car.get_node("Net").set_hidden_from(ann.roster.get_local_player(), false)
	await until("it shows", func(): return copy.visible)
	same([copy.get_parent(), copy.position], [await only(ann, car_scene), Vector3.UP])


func test_a_maps_actors_reach_a_late_joiner():
	var door := packed("door", with_marker(scripted("thing"), ["count"], {dormant = true}))
	var lamp := with_marker(scripted("thing"), ["flag", "position"])
	lamp.position = Vector3(1, 2, 3)
	add_map("arena", {Front = door.instantiate(), Back = door.instantiate(), Lamp = lamp})
	var map := serve().get_map()
	map.get_node("Front").count = 7
	map.get_node("Back").queue_free()
	map.get_node("Lamp").flag = true
	await frames(10)

	var ann := await join("Ann")
	var front := await only(ann, door)
	await until(
		"it has all", func(): return front.count == 7 and ann.get_map().get_node("Lamp").flag
	)
	same([front.name, ann.get_map().get_node("Lamp").position], [&"Front", Vector3(1, 2, 3)])


func test_travel_replaces_the_map_and_its_actors():
	var pawn_scene := add_scene("pawn", scripted("thing"), ["count"])
	var scene := add_scene("thing", scripted("thing"), [])
	var arena := add_map("arena", {Lamp = with_marker(scripted("thing"), ["count"])})
	var cave := add_map("cave", {})
	serve()
	give_pawns(pawn_scene)
	var ann := await join("Ann")
	var pawn := await pawn_of(ann)
	spawn(scene)
	await only(ann, scene)
	server.get_map().get_node("Lamp").count = 1
	server.roster.get_pawn(ann.roster.get_local_player()).reparent(server.get_map())
	await until("the pawn is in the map", func(): return pawn.get_parent() == ann.get_map())

	var loads := heard(ann.map_loaded)
	same(server.travel(cave, true), OK)
	await only(ann, cave)
	await until_none(ann, scene)
	same([loads, ann.roster.get_pawn(), actors(ann, arena).size()], [[[ann.get_map()]], pawn, 0])

	var old_pawn := pawn.get_instance_id()
	same(server.travel(arena), OK)
	await only(ann, arena)
	await until("the pawn has gone", func(): return not is_instance_id_valid(old_pawn))
	await pawn_of(ann)
	same(ann.get_map().get_node("Lamp").count, 0)
	server.get_map().get_node("Lamp").count = 2
	await until("the new lamp changes", func(): return ann.get_map().get_node("Lamp").count == 2)


func test_distance_hiding_and_groups():
	var pawn_scene := add_scene("pawn", scripted("thing"), ["position"])
	var scene := add_scene(
		"thing", scripted("thing"), ["position"], {seen_by = 1, cull_distance = 20}
	)
	add_map("arena", {Far = configured(Node3D.new(), {position = Vector3(0, 0, 100)})})
	serve({settings = PackedStringArray(["RelevantTimeout=0"])})
	give_pawns(pawn_scene)
	var thing := spawn(scene, {}, server.get_map().get_node("Far"))
	var ann := await join("Ann")
	var player := ann.roster.get_local_player()
	await pawn_of(ann)
	await frames(30)
	same(actors(ann, scene).size(), 0)

	server.roster.get_pawn(player).position.z = 90
	var ends := heard((await only(ann, scene)).get_node("Net").despawned)
	server.roster.set_viewpoint(player, Vector3.ZERO)
	await until_none(ann, scene)
	same(ends, [["relevancy"]])
	server.roster.set_viewpoint(player, null)
	await only(ann, scene)
	thing.get_node("Net").set_hidden_from(player, true)
	await until_none(ann, scene)
	thing.get_node("Net").set_hidden_from(player, false)
	await only(ann, scene)
	thing.get_node("Net").set_group(2)
	await until_none(ann, scene)
	server.roster.set_groups(player, [2])
	await only(ann, scene)


func test_a_dormant_actor_still_shows_each_change():
	var scene := add_scene("thing", scripted("thing"), ["count"], {dormant = true})
	serve()
	var thing := spawn(scene)
	var copy := await only(await join("Ann"), scene)
	for count in [1, 2]:
		await frames(40)
		thing.count = count
		await until("it has changed", func(): return copy.count == count)


func test_a_maps_actor_that_was_hidden_comes_back_as_it_was():
	var lamp: Node = configured(
		with_marker(scripted("thing"), ["count"]), {scale = Vector3.ONE * 3}
	)
	add_map("arena", {Lamp = lamp})
	lamp = serve().get_map().get_node("Lamp")
	var ann := await join("Ann")
	var copy := ann.get_map().get_node("Lamp")
	lamp.count = 1
	await until("it has changed", func(): return copy.count == 1)
	for count in [2, 3]:
		lamp.get_node("Net").set_hidden_from(ann.roster.get_local_player(), true)
		await until("it has gone", func(): return not ann.get_map().has_node("Lamp"))
		lamp.count = count
		lamp.get_node("Net").set_hidden_from(ann.roster.get_local_player(), false)
		await until("it is back", func(): return copy.is_inside_tree() and copy.count == count)
		same([ann.get_map().get_node("Lamp"), copy.scale], [copy, Vector3.ONE * 3])


func test_an_instance_can_be_seen_by_fewer_than_its_scene():
	var scene := add_scene("thing", scripted("thing"), ["count"])
	var safe := scene.instantiate()
	add_map("arena", {Safe = safe})
	serve()
	var ann := await join("Ann")
	safe = server.get_map().get_node("Safe")
	for secret in [safe, spawn(scene)]:
		secret.count = 7
		secret.get_node("Net").seen_by = 2
	spawn(scene, {count = 1})
	await until(
		"the other is there", func(): return actors(ann, scene).any(func(it): return it.count == 1)
	)
	await frames(30)
	check(actors(ann, scene).all(func(it): return it.count != 7), "no secret has come")


func test_an_actor_without_a_position_keeps_its_children():
	var bag_scene := add_scene("bag", scripted("thing"), ["count"])
	var scene := add_scene("thing", scripted("thing"), ["count"])
	serve()
	for count in 3:
		spawn(scene, {count = count}, spawn(bag_scene, {count = count}))
	var ann := await join("Ann")
	var is_in_its_bag := func(it): return it.get_parent().get("count") == it.count
	await until(
		"each is in its bag", func(): return actors(ann, scene).filter(is_in_its_bag).size() == 3
	)


func test_the_last_change_of_a_freed_node_arrives():
	var scene := add_scene("thing", scripted("thing"), ["count", "text", "position"])
	var coin := with_marker(scripted("thing"), ["count", "text", "position"], {dormant = true})
	add_map("arena", {Coin = coin})
	serve()
	for index in 20:
		spawn(scene)
	var ann := await join("Ann")
	await until("all are there", func(): return actors(ann, scene).size() == 20)
	await frames(30)
	var ends := []
	for copy in actors(ann, scene) + [ann.get_map().get_node("Coin")]:
		var note := func(reason): ends.append([reason, copy.count, copy.text, copy.position])
		copy.get_node("Net").despawned.connect(note)
	for thing in [server.get_map().get_node("Coin")] + actors(server, scene):
		configured(thing, {count = 1, text = "burst", position = Vector3.ONE})
		thing.free()
		await frames(1)
	await until("all have gone", func(): return ends.size() == 21)
	for end in ends:
		same(end, ["destroyed", 1, "burst", Vector3.ONE])


func test_a_part_may_be_freed_along_with_its_actor():
	var root := scripted("thing")
	root.add_child(configured(Node3D.new(), {name = "Head"}))
	var scene := add_scene("thing", root, ["Head:rotation"])
	serve()
	var thing := spawn(scene)
	var ann := await join("Ann")
	await only(ann, scene)
	thing.get_node("Head").queue_free()
	thing.queue_free()
	await until_none(ann, scene)


func test_a_maps_actor_goes_for_those_who_do_not_see_it():
	var near := {seen_by = 1, cull_distance = 20}
	var guard := with_marker(scripted("thing"), ["position"], near)
	add_map("arena", {Guard = guard, Flag = with_marker(scripted("thing"), ["count"])})
	var pawn_scene := add_scene("pawn", scripted("thing"), ["position", "friend"])
	var settings := PackedStringArray(["RelevantTimeout=0"])
	var port := serve({settings = settings, checkpoint_file = "user://match"}).get_port()
	give_pawns(pawn_scene)
	var ann := await join("Ann")
	var player := ann.roster.get_local_player()
	await pawn_of(ann)
	var has := func(path: String): return ann.get_map() and ann.get_map().has_node(path)
	await frames(30)
	var copy := ann.get_map().get_node("Guard")
	var ends := heard(copy.get_node("Net").despawned)

	guard = server.get_map().get_node("Guard")
	guard.position.x = 100
	await until("it has gone", func(): return not has.call("Guard"))
	same(ends, [["relevancy"]])
	configured(server.roster.get_pawn(player), {friend = guard})
	await frames(30)
	guard.position.x = 10
	guard.tell.rpc("back")
	await until("it is back", func(): return has.call("Guard") and copy.position.x == 10)
	await until("it is whole", func(): return copy.calls and ann.roster.get_pawn().friend == copy)

	server.get_map().get_node("Flag/Net").set_group(2)
	await until("the flag has gone", func(): return not has.call("Flag"))
	var joins := heard(ann.joined)
	server.closed.connect(func(_reason, _detail): server.serve(port))
	server.checkpoint.hand_over()
	await until("she is back", func(): return joins and has.call("Guard") and not has.call("Flag"))
	server.roster.set_groups(player, [2])
	await until("the flag is back", func(): return has.call("Flag"))
