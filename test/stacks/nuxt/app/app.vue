<template>
  <p>Home</p>
</template>
