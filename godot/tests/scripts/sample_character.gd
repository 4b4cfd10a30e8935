extends Node3D
## The Rust sample's character. Its ground is x and y.

const SPEED := 18.0

var health := 0
var seat: Variant
var walk := Vector2.ZERO
var trigger: Variant

var controls := {}
var shots: Array[Vector2] = []


func _gather_input() -> void:
	for input in controls:
		set(input, controls[input])


func _step(delta: float) -> void:
	position += Vector3(walk.x, walk.y, 0.0) * SPEED * delta


@rpc
func fired(to: Vector2) -> void:
	shots.append(to)
