from django.http import HttpResponse
from django.urls import path

from .models import Product


def add(request):
    Product.objects.create(name="by the server")
    return HttpResponse(str(Product.objects.count()))


urlpatterns = [path("add", add)]
