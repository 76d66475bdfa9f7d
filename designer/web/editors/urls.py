from django.urls import path

from designer.web.editors import actions, views

urlpatterns = [
    path("save/", views.save, name="save"),
    path("undo/", actions.take_back, {"redo": False}, name="undo"),
    path("redo/", actions.take_back, {"redo": True}, name="redo"),
    path("element/delete/", actions.delete, name="delete-element"),
    path("element/move/", actions.move, name="move"),
    path("unique/remove/", actions.remove_unique, name="remove-unique"),
    path("index/remove/", actions.remove_index, name="remove-index"),
    path("item/add/", actions.add_item, name="add-item"),
    path("item/remove/", actions.remove_item, name="remove-item"),
    path("item/join/", actions.join_item, name="join-item"),
]
