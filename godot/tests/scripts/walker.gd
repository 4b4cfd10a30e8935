extends CharacterBody3D
## Moved by its owner, who walks it along x and lets it fall.

var speed := 0.0
## The server keeps its x below this.
var fence := INF


func _physics_process(delta: float) -> void:
	if $Net.is_moved_here():
		velocity = Vector3(speed, velocity.y - 30.0 * delta, 0)
		move_and_slide()


func _check_write(values: Dictionary) -> bool:
	values.position.x = minf(values.position.x, fence)
	return true
