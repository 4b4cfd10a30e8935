# gdlint: disable=max-public-methods
extends Node
## What the cases share: scenes that are built in code, and sessions with a world each.

enum Movement { SERVER, PREDICTED, OWNER }
enum Condition { EVERYBODY, OWNER_ONLY, ALL_BUT_OWNER, AT_SPAWN_ONLY, WHEN_REVEALED }

## A round trip of 150 ms, and 5% loss each way.
const BAD_LINK: Array[String] = [
	"PktLag=75", "PktIncomingLagMin=75", "PktIncomingLagMax=75", "PktLoss=5", "PktIncomingLoss=5"
]
const PATIENCE_FRAMES := 30 * 60

var scenes: Array[PackedScene] = []
var maps: Array[PackedScene] = []
var server: BunchwireSession


func check(is_so: bool, what: String) -> void:
	if not is_so:
		push_error("not so: " + what)


func same(got: Variant, wanted: Variant) -> void:
	check(typeof(got) == typeof(wanted) and got == wanted, "%s is %s" % [got, wanted])


## The runner then requires an error with this text, where any other fails the case.
func expect_error(text: String) -> void:
	printerr("EXPECT ", text)


func frames(count: int) -> void:
	for frame in count:
		await get_tree().physics_frame


func until(what: String, is_so: Callable) -> void:
	for frame in PATIENCE_FRAMES:
		if is_so.call():
			return
		await get_tree().physics_frame
	push_error("waited in vain until " + what)
	get_tree().quit(1)
	await frames(PATIENCE_FRAMES)


## A list that gets the arguments of each emission.
func heard(emitter: Signal) -> Array:
	var all := []
	var none := RefCounted.new()
	emitter.connect(
		func(a: Variant = none, b: Variant = none):
			all.append([a, b].filter(func(it): return not is_same(it, none)))
	)
	return all


## A path, or a dictionary of a BunchwireProperty's settings.
func listed(entries: Array) -> Array[BunchwireProperty]:
	var all: Array[BunchwireProperty] = []
	for entry in entries:
		all.append(
			configured(BunchwireProperty.new(), {property = entry} if entry is String else entry)
		)
	return all


func configured(object: Object, settings: Dictionary) -> Object:
	for key in settings:
		check(key in object, "%s has %s" % [object, key])
		object.set(key, settings[key])
	return object


func with_marker(root: Node, properties: Array, settings := {}) -> Node:
	settings.inputs = listed(settings.get("inputs", []))
	var marker: Node = configured(BunchwireActor.new(), settings)
	marker.name = "Net"
	marker.properties = listed(properties)
	root.add_child(marker)
	return root


func packed(file: String, root: Node) -> PackedScene:
	root.name = file.to_pascal_case()
	for node in root.find_children("*", "", true, false):
		if not node.owner:
			node.owner = root
	var scene := PackedScene.new()
	scene.pack(root)
	scene.take_over_path("res://%s.tscn" % file)
	root.free()
	return scene


func add_scene(file: String, root: Node, properties: Array, settings := {}) -> PackedScene:
	scenes.append(packed(file, with_marker(root, properties, settings)))
	return scenes[-1]


## A body whose child `Motor` moves it on the server.
func add_mover(body: Node, size: Vector3, properties := ["position"]) -> PackedScene:
	body.add_child(configured(scripted("platform"), {name = "Motor"}))
	return add_scene(body.get_class().to_snake_case(), solid(body, size), properties)


func add_map(file: String, children: Dictionary) -> PackedScene:
	var root := Node3D.new()
	for child_name in children:
		children[child_name].name = child_name
		root.add_child(children[child_name])
	maps.append(packed(file, root))
	return maps[-1]


func scripted(file: String) -> Node:
	return load("res://tests/scripts/%s.gd" % file).new()


## Gives a body a box. In 2D a unit is 100 pixels, and up is negative.
func solid(body: Node, size: Vector3, at := Vector3.ZERO) -> Node:
	var collider: Node
	if body is Node3D:
		collider = configured(CollisionShape3D.new(), {shape = BoxShape3D.new()})
		collider.shape.size = size
		body.position = at
	else:
		collider = configured(CollisionShape2D.new(), {shape = RectangleShape2D.new()})
		collider.shape.size = 100 * Vector2(size.x, size.y)
		body.position = 100 * Vector2(at.x, -at.y)
	body.add_child(collider)
	return body


func new_session(settings := {}) -> BunchwireSession:
	var viewport := SubViewport.new()
	viewport.own_world_3d = true
	var session: BunchwireSession = configured(BunchwireSession.new(), settings)
	session.scenes = scenes
	session.maps = maps
	session.listen_address = "127.0.0.1"
	viewport.add_child(session)
	add_child(viewport)
	return session


func serve(settings := {}, port := 0) -> BunchwireSession:
	server = new_session(settings)
	same(server.serve(port), OK)
	return server


func start_joining(player_name: String, options := "") -> BunchwireSession:
	var client := new_session({settings = PackedStringArray(BAD_LINK)})
	same(client.join("127.0.0.1:%d%s" % [server.get_port(), options], player_name), OK)
	return client


func join(player_name: String) -> BunchwireSession:
	var client := start_joining(player_name)
	var joins := heard(client.joined)
	await until(player_name + " has joined", func(): return joins.size() > 0)
	return client


## Each player gets this scene, two units on from the last.
func give_pawns(scene: PackedScene) -> void:
	var session := server
	session.pawn_needed.connect(
		func(player: int):
			var place := 2.0 * (session.roster.get_players().size() - 1)
			var pawn := scene.instantiate()
			if pawn is Node3D:
				pawn.position.z = place
			session.roster.possess(player, pawn)
	)


func spawn(scene: PackedScene, settings := {}, parent: Node = server) -> Node:
	var root: Node = configured(scene.instantiate(), settings)
	parent.add_child(root)
	return root


func actors(session: BunchwireSession, scene: PackedScene) -> Array[Node]:
	var is_one := func(it: Node):
		return it.scene_file_path == scene.resource_path and not it.is_queued_for_deletion()
	return session.find_children("*", "", true, false).filter(is_one)


## Waits until a session has just one node of a scene.
func only(session: BunchwireSession, scene: PackedScene) -> Node:
	await until(
		"there is one " + scene.resource_path, func(): return actors(session, scene).size() == 1
	)
	return actors(session, scene)[0]


func until_none(session: BunchwireSession, scene: PackedScene) -> void:
	await until(
		"there is no " + scene.resource_path, func(): return actors(session, scene).is_empty()
	)


func pawn_of(session: BunchwireSession) -> Node:
	await until("there is a pawn", func(): return session.roster.get_pawn() != null)
	return session.roster.get_pawn()
