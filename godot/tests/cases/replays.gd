extends "res://tests/rig.gd"


func test_a_recording_plays_pauses_seeks_and_shows_a_players_view():
	var pawn_scene := add_scene(
		"pawn", scripted("thing"), [{property = "count", condition = Condition.OWNER_ONLY}]
	)
	var scene := add_scene("flyer", scripted("flyer"), ["position"])
	add_map("arena", {})
	serve()
	give_pawns(pawn_scene)
	var ann := await join("Ann")
	var player := ann.roster.get_local_player()
	await pawn_of(ann)
	server.roster.get_pawn(player).count = 9
	same(server.recorder.start("user://match.replay"), OK)
	var flyer := spawn(scene, {speed = 6.0})
	await frames(30)
	server.roster.get_pawn(player).tell.rpc("half a second")
	await frames(150)
	var last: float = flyer.position.z
	flyer.queue_free()
	await frames(30)
	server.recorder.stop()
	server.leave()
	await frames(30)

	var viewer := new_session()
	same(viewer.play_replay("user://match.replay"), OK)
	var pawn := await only(viewer, pawn_scene)
	await until("the call is played", func(): return pawn.calls.size() == 1)
	same([pawn.count, viewer.get_map().name, pawn.multiplayer.is_server()], [0, &"Arena", false])
	await until("it is over", func(): return viewer.playback.is_at_end())
	await until_none(viewer, scene)

	viewer.playback.paused = true
	viewer.playback.seek(viewer.playback.get_duration() / 2)
	var copy := await only(viewer, scene)
	await frames(30)
	var paused: float = copy.position.z
	check(paused > 0.25 * last and paused < 0.9 * last, "%f is on the way to %f" % [paused, last])
	await frames(10)
	same(copy.position.z, paused)
	viewer.playback.speed = 0.5
	await frames(5)
	same([viewer.playback.speed, viewer.playback.paused], [0.5, true])
	check(absf(viewer.playback.get_time() / viewer.playback.get_duration() - 0.5) < 0.1, "halfway")

	same(viewer.playback.watch(player), OK)
	await until(
		"her secret shows",
		func(): return viewer.roster.get_pawn() and viewer.roster.get_pawn().count == 9
	)
	same(viewer.roster.get_pawn().get_node("Net").is_mine(), false)


func test_a_replay_has_a_maps_actors_as_they_were_at_each_time():
	var near := {seen_by = 1, cull_distance = 20}
	var guard := with_marker(scripted("thing"), ["position"], near)
	add_map("arena", {Guard = guard, Coin = with_marker(scripted("thing"), ["count"])})
	serve({settings = PackedStringArray(["RelevantTimeout=0"])})
	server.recorder.start("user://match.replay")
	await frames(60)
	server.get_map().get_node("Guard").position.x = 100
	server.get_map().get_node("Coin").queue_free()
	await frames(60)
	server.leave()
	await frames(30)

	var viewer := new_session({settings = server.settings})
	viewer.play_replay("user://match.replay")
	await until("it has a map", viewer.get_map)
	viewer.playback.paused = true
	for step in [[1.8, 0], [0.5, 2], [1.8, 0], [0.5, 2]]:
		viewer.playback.seek(step[0])
		await until(
			"it has %d" % step[1], func(): return viewer.get_map().get_child_count() == step[1]
		)


func test_a_killcam_plays_beside_the_match():
	var scene := add_scene("flyer", scripted("flyer"), ["position"])
	serve({killcam_length = 1.0})
	give_pawns(scene)
	var ann := await join("Ann")
	var bob := await join("Bob")
	await pawn_of(bob)
	var killer := server.roster.get_pawn(bob.roster.get_local_player())
	killer.speed = 6.0
	await frames(90)
	var clips := heard(ann.killcam_received)
	var place: float = killer.position.z
	same(
		server.recorder.send_killcam(ann.roster.get_local_player(), bob.roster.get_local_player()),
		OK
	)
	await until("it has come", func(): return clips.size() > 0)

	var viewer := new_session()
	same(viewer.play_clip(clips[0][0]), OK)
	var shown := await pawn_of(viewer)
	check(shown.position.z < place - 2, "it starts earlier")
	await until("it ends at the kill", func(): return absf(shown.position.z - place) < 0.25)
	check(ann.is_running(), "the match goes on")
