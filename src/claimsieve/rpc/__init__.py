"""gRPC at the edge: conversion, servers and remote stand-ins for the services."""
