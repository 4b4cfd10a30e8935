extends Node3D

var flag := false
var count := 0
var share := 0.0
var text := ""
var key := &""
var cell := Vector2i.ZERO
var tint := Color.BLACK
var blob := PackedByteArray()
var numbers: Array[int] = []
var table := {}
var area := Rect2()
var anything
var friend: Node3D
var skin: Material
var watched := 0:
	set(value):
		watched = value
		sets += 1

var health := 100

var sets := 0
var at_ready := {}
var calls := []


func _ready() -> void:
	at_ready = {count = count, friend = friend, is_mine = $Net.is_mine()}


@rpc("any_peer")
func ask(number: int, about: Node3D = null, list: Array[int] = []) -> void:
	calls.append(["ask", number, about, list, multiplayer.get_remote_sender_id()])


@rpc
func tell(words: String, extra = null) -> void:
	calls.append(["tell", words, extra])


@rpc("call_local")
func tell_everyone(at: Vector3) -> void:
	calls.append(["tell_everyone", at])
