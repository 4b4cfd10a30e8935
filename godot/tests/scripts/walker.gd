extends CharacterBody3D
## Moved by its owner, who lets it fall.


func _physics_process(delta: float) -> void:
	if $Net.is_moved_here():
		velocity.y -= 30.0 * delta
		move_and_slide()
