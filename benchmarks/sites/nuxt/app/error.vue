<template>
  <main>
    <h1>404</h1>
    <NuxtLink to="/">Home</NuxtLink>
  </main>
</template>
