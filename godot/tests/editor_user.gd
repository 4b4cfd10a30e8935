@tool
extends Node
## Mends its own scene in the editor, and prints the scene dock's warnings before and after.

const PATIENCE_MS := 30_000


func _ready() -> void:
	await _print_warnings(2)
	var history := EditorInterface.get_editor_undo_redo()
	history.create_action("Mend")
	history.add_do_property($Thing/Net.properties[0], "property", "position")
	history.add_do_property($Session, "settings", PackedStringArray(["PktLoss=5"]))
	history.commit_action()
	await _print_warnings(0)
	get_tree().quit()


## The dock follows after a delay of its own.
func _print_warnings(expected: int) -> void:
	var deadline := Time.get_ticks_msec() + PATIENCE_MS
	await get_tree().process_frame
	while _warnings().size() != expected and Time.get_ticks_msec() < deadline:
		await get_tree().process_frame
	print(JSON.stringify(_warnings()))


func _warnings() -> Dictionary:
	var all := {}
	for tree: Tree in EditorInterface.get_base_control().find_children("*", "Tree", true, false):
		var item := tree.get_root()
		while item:
			for button in item.get_button_count(0):
				var text := item.get_button_tooltip_text(0, button)
				if text.begins_with("Node configuration warning"):
					all[item.get_text(0)] = text.replace("\n", " ")
			item = item.get_next_in_tree()
	return all
