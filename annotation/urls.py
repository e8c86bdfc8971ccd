from django.urls import path

from annotation.views import take_part

urlpatterns = [path("<slug:slug>/", take_part, name="take_part")]
